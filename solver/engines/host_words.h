// The words of a schedule, for an engine that runs it from the host. The engine defines STEP, SUM, NO_SUM and
// DIAGONAL_SWEEP.
#pragma once

#include "solver/engines/engine.h"

#define PRODUCT(y, x) engine_product(engine, y, x, NO_VECTOR, DOT_ONLY)
#define SUMMED_PRODUCT(y, x, with, dots) engine_product(engine, y, x, with, dots)
#define SWEEP(gate, direction, before, step, sum)                                                            \
    DIAGONAL_SWEEP(gate, direction, before, step, NO_VECTOR, NO_VECTOR, no_step, sum)

#define PRECONDITIONED_SWEEP(gate, direction, before, step, z, r, then, sum)                                 \
    do {                                                                                                     \
        if (engine->m->apply) {                                                                              \
            SWEEP(gate, direction, before, step, NO_SUM);                                                    \
            engine_apply_preconditioner(engine, gate, z, r);                                                 \
            SWEEP(gate, FORWARD, no_scalars, then, sum);                                                     \
        } else {                                                                                             \
            DIAGONAL_SWEEP(gate, direction, before, step, z, r, then, sum);                                  \
        }                                                                                                    \
    } while (0)
