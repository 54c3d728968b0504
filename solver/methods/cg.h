// Preconditioned conjugate gradients.
// Hestenes and Stiefel, "Methods of conjugate gradients for solving linear systems", 1952.
//
//     start    p = M^-1 r,  rho = r.p
//     repeat   q = A p,  alpha = rho / p.q
//              r -= alpha q,  z = M^-1 r
//              beta = r.z / rho,  rho = r.z
//              d += alpha p,  p = z + beta p
#pragma once

#include "solver/methods/common.h"

static const VectorId CG_P = OWN_VECTOR(0), CG_Z = Q; // q is spent by the time that z is formed
static const ScalarId CG_ALPHA = OWN_SCALAR(0), CG_BETA = OWN_SCALAR(1), CG_RHO = OWN_SCALAR(2),
                      CG_CURVATURE = OWN_SCALAR(3);
static const SumId CG_RR = OWN_SUM(0), CG_RZ = OWN_SUM(1);

// p = z,  rho = r.z
STEP(cg_first_direction) {
    copy(row, CG_P, CG_Z);
    form(row, CG_RZ, R, CG_Z);
}

SCALARS(cg_begin) {
    set(s, CG_RHO, total_form(s, CG_RZ));
    set(s, CG_CURVATURE, 0);
}

SCHEDULE(cg_start) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, no_step, CG_Z, R, cg_first_direction,
                         SUM(cg_begin));
}

// A definite matrix of either sign will do, so only a change of sign shows that it is indefinite.
PORTABLE bool cg_sign_changed(const State *s, Scalar earlier, Scalar later) {
    const double before = real_part(earlier), now = real_part(later);
    return forms_are_real(s) && ((before > 0 && now < 0) || (before < 0 && now > 0));
}

// alpha = rho / p.q
SCALARS(cg_alpha) {
    const Scalar curvature = total_form(s, PRODUCT_DOT);
    set(s, CG_ALPHA, quotient(s, get(s, CG_RHO), curvature));
    if (cg_sign_changed(s, get(s, CG_CURVATURE), curvature))
        halt_at_once(s, HALT_INDEFINITE);
    else if (get(s, CG_ALPHA) == 0)
        halt_at_once(s, s->status.halt ? (Halt)s->status.halt : HALT_BREAKDOWN);
    set(s, CG_CURVATURE, curvature);
}

// r -= alpha q
STEP(cg_residual) {
    axmy(row, R, CG_ALPHA, Q);
    dot(row, CG_RR, R, R);
}

// r.z, once z = M^-1 r
STEP(cg_dots) {
    form(row, CG_RZ, R, CG_Z);
}

// beta = r.z / rho,  rho = r.z
SCALARS(cg_beta) {
    set(s, CG_BETA, quotient(s, total_form(s, CG_RZ), get(s, CG_RHO)));
    if (forms_are_real(s) && get_real(s, CG_BETA) < 0)
        halt_after(s, HALT_INDEFINITE);
    set(s, CG_RHO, total_form(s, CG_RZ));
    const double below_peak =
        s->stop.squared_drop * total_real(s, CG_RR); // rounding errors scale with the peak
    s->status.squared_floor = below_peak > s->status.squared_floor ? below_peak : s->status.squared_floor;
    end_iteration(s, total_real(s, CG_RR), get_real(s, CG_ALPHA), get_real(s, CG_BETA));
}

// d += alpha p,  p = z + beta p
STEP(cg_direction) {
    axpy(row, CORRECTION, CG_ALPHA, CG_P);
    keep(row);
    scale(row, CG_P, CG_BETA);
    add(row, CG_P, CG_Z);
}

// With Jacobi it moves 2 + 5 + 5 vectors.
SCHEDULE(cg_iteration) {
    SUMMED_PRODUCT(Q, CG_P, CG_P, DOT_ONLY);
    PRECONDITIONED_SWEEP(WHILE_RUNNING, BACKWARD, cg_alpha, cg_residual, CG_Z, R, cg_dots, SUM(cg_beta));
    SWEEP(UNTIL_SETTLED, FORWARD, no_scalars, cg_direction, NO_SUM);
}

#include "solver/methods/cg_single.h"

METHOD(cg) = {.id = CGSOLVE_METHOD_CG,
              .name = "cg",
              .needs_symmetry = true,
              .shape = SHAPE_DEFINITE,
              .logs_lanczos = true,
              .residual_swings = true,
              .last_vector = CG_P,
              .last_scalar = CG_CURVATURE,
              .resident_vectors = 1U << CORRECTION | 1U << R | 1U << CG_P,
              .start = cg_start,
              .iteration = cg_iteration,
              .in_single = {.drop = 0.03, .extra_vectors = 1, .clear = cg_clear_path, .resume = cg_resume}};
