// Conjugate orthogonal conjugate gradients, for a complex matrix that equals its plain transpose.
// Van der Vorst and Melissen, "A Petrov-Galerkin type method for solving Ax = b, where A is symmetric
// complex", 1990.
//
// It is cg.h, with forms that conjugate nothing. They have no sign, and may vanish where r doesn't.
#pragma once

#include "solver/methods/cg.h"

SCHEDULE(cocg_iteration) {
    cg_iteration(engine);
}

METHOD(cocg) = {.id = CGSOLVE_METHOD_COCG,
                .name = "cocg",
                .needs_symmetry = true,
                .shape = SHAPE_SYMMETRIC,
                .residual_swings = true,
                .last_vector = CG_P,
                .start = cg_start,
                .iteration = cocg_iteration};
