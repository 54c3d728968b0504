// Flexible GMRES, which keeps each M^-1 v, so that M may differ from one iteration to the next.
// Saad, "A flexible inner-outer preconditioned GMRES algorithm", 1993.
//
//     repeat   z = M^-1 v,  Z = [Z z],  q = A z,  and on as in GMRES
//     finish   d += Z T^-1 g
#pragma once

#include "solver/methods/gmres.h"

SCHEDULE(fgmres_iteration) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, no_step, GM_Z, GM_V, no_step, NO_SUM);
    basis_append_direction(engine, GM_Z);
    gmres_extend_basis(engine);
}

// d += q. The cycle can go on afterwards.
STEP(fgmres_correct) {
    copy(row, CORRECTION, BEST);
    add(row, CORRECTION, Q);
}

SCHEDULE(fgmres_finish) {
    gmres_combine_directions(engine);
    SWEEP(ALWAYS, FORWARD, no_scalars, fgmres_correct, NO_SUM);
}

METHOD(fgmres) = {.id = CGSOLVE_METHOD_FGMRES,
                  .name = "fgmres",
                  .has_basis = true,
                  .flexible = true,
                  .last_vector = GM_Z,
                  .start = gmres_start,
                  .iteration = fgmres_iteration,
                  .finish = fgmres_finish,
                  .in_single = {.drop = 1e-4}};
