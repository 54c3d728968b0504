// The methods, for an engine that runs its schedules from the host. The engine defines STEP, SUM, NO_SUM,
// DIAGONAL_SWEEP and create_scratch(), and names the result in ENGINE_SCHEDULES.
#pragma once

#include "solver/engines/engine.h"

#define SCHEDULE(name) static void name(Engine *engine)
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

#include "solver/methods/all.h"
#include "solver/methods/outer.h"

#define METHOD_IF_WANTED(name) id == name##_method.id ? &name##_method:

static const Method *find_method(cgsolve_method id) {
    return METHODS(METHOD_IF_WANTED) NULL;
}

const Schedules ENGINE_SCHEDULES = {
    create_scratch, find_method,      clear_correction, {sum_product_dot, sum_product_dots},
    outer_open,     outer_form_trial, outer_measure,    outer_rescale,
    outer_reload};
