// BiCGSTAB, preconditioned from the right.
// Van der Vorst, "Bi-CGSTAB: a fast and smoothly converging variant of Bi-CG", 1992.
//
//     start    shadow = r,  p = v = 0,  rho = shadow.r
//     repeat   p = r + beta (p - omega v),  y = M^-1 p
//              v = A y,  alpha = rho / shadow.v
//              r -= alpha v,  z = M^-1 r
//              t = A z,  omega = t.r / t.t
//              d += alpha y + omega z,  r -= omega t
//              beta = (shadow.r / rho) (alpha / omega),  rho = shadow.r
#pragma once

#include "solver/methods/common.h"

static const VectorId BI_P = OWN_VECTOR(0), BI_V = OWN_VECTOR(1), BI_Y = OWN_VECTOR(2), BI_Z = OWN_VECTOR(3),
                      BI_SHADOW = OWN_VECTOR(4), BI_T = Q;
static const ScalarId BI_ALPHA = OWN_SCALAR(0), BI_OMEGA = OWN_SCALAR(1), BI_BETA = OWN_SCALAR(2),
                      BI_RHO = OWN_SCALAR(3), BI_SHADOW_SQUARE = OWN_SCALAR(4), BI_BLEND = OWN_SCALAR(5);
static const SumId BI_SQUARE = OWN_SUM(0), BI_SHADOW_R = OWN_SUM(1);

// shadow = r,  p = v = 0
STEP(bicgstab_shadow) {
    copy(row, BI_SHADOW, R);
    zero(row, BI_P);
    zero(row, BI_V);
}

// rho = shadow.r
STEP(bicgstab_dots) {
    dot(row, BI_SQUARE, BI_SHADOW, BI_SHADOW);
    dot(row, BI_SHADOW_R, BI_SHADOW, R);
}

SCALARS(bicgstab_rho) {
    set(s, BI_SHADOW_SQUARE, total_real(s, BI_SQUARE));
    set(s, BI_RHO, total(s, BI_SHADOW_R));
}

SCALARS(bicgstab_begin) {
    bicgstab_rho(s);
    set(s, BI_BETA, 0);
    set(s, BI_OMEGA, 0);
}

SCHEDULE(bicgstab_start) {
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, bicgstab_shadow, NO_SUM);
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, bicgstab_dots, SUM(bicgstab_begin));
}

// p = r + beta (p - omega v)
STEP(bicgstab_direction) {
    keep(row);
    axmy(row, BI_P, BI_OMEGA, BI_V);
    scale(row, BI_P, BI_BETA);
    add(row, BI_P, R);
}

// Whether a product with the shadow is far below its own rounding error.
PORTABLE bool bicgstab_orthogonal(const State *s, Scalar product, double other_square) {
    const double cosine = precision_epsilon(s->precision) * 0x1p-12;
    return squared_magnitude(product) <= cosine * cosine * get_real(s, BI_SHADOW_SQUARE) * other_square;
}

// alpha = rho / shadow.v
SCALARS(bicgstab_alpha) {
    set(s, BI_ALPHA, quotient(s, get(s, BI_RHO), total(s, PRODUCT_DOT)));
    if (s->status.halt)
        s->status.settled = 1;
    else if (bicgstab_orthogonal(s, total(s, PRODUCT_DOT), total_real(s, PRODUCT_SQUARE)))
        halt_at_once(s, HALT_BREAKDOWN);
}

// r -= alpha v
STEP(bicgstab_half_step) {
    axmy(row, R, BI_ALPHA, BI_V);
}

// omega = t.r / t.t. Where t is 0, omega = 0 keeps the half step.
SCALARS(bicgstab_omega) {
    const Scalar omega = conjugate(total(s, PRODUCT_DOT)) / total_real(s, PRODUCT_SQUARE);
    set(s, BI_OMEGA, magnitude_of(omega) <= precision_largest(PRECISION_SINGLE) ? omega : 0);
}

// d += alpha y + omega z,  r -= omega t
STEP(bicgstab_full_step) {
    axpy(row, CORRECTION, BI_ALPHA, BI_Y);
    axpy(row, CORRECTION, BI_OMEGA, BI_Z);
    axmy(row, R, BI_OMEGA, BI_T);
    dot(row, BI_SQUARE, R, R);
    dot(row, BI_SHADOW_R, BI_SHADOW, R);
}

// beta = (shadow.r / rho) (alpha / omega),  rho = shadow.r
SCALARS(bicgstab_beta) {
    const Scalar rho = total(s, BI_SHADOW_R);
    const double square = total_real(s, BI_SQUARE);
    set(s, BI_BETA,
        quotient(s, product_of(rho, get(s, BI_ALPHA)), product_of(get(s, BI_RHO), get(s, BI_OMEGA))));
    set(s, BI_RHO, rho);
    if (bicgstab_orthogonal(s, rho, square))
        halt_after(s, HALT_BREAKDOWN);
    end_iteration(s, square, 0, 0);
}

// With Jacobi it moves 6 + 3 + 5 + 3 + 8 vectors.
SCHEDULE(bicgstab_iteration) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, bicgstab_direction, BI_Y, BI_P, no_step, NO_SUM);
    SUMMED_PRODUCT(BI_V, BI_Y, BI_SHADOW, DOT_AND_SQUARE);
    PRECONDITIONED_SWEEP(WHILE_RUNNING, BACKWARD, bicgstab_alpha, bicgstab_half_step, BI_Z, R, no_step,
                         NO_SUM);
    SUMMED_PRODUCT(BI_T, BI_Z, R, DOT_AND_SQUARE);
    SWEEP(WHILE_RUNNING, BACKWARD, bicgstab_omega, bicgstab_full_step, SUM(bicgstab_beta));
}

// A residual that broke down as its own shadow gets shadow = r + c t, where t = A M^-1 r and |c t| = |r|.
// That is at an acute angle to both r and the first v.
SCALARS(bicgstab_blend_weight) {
    const double weight =
        sqrt(real_part(quotient(s, s->status.squared_residual, total_real(s, PRODUCT_SQUARE))));
    const Scalar overlap = conjugate(total(s, PRODUCT_DOT));
    const double size = magnitude_of(overlap);
    set(s, BI_BLEND, size > 0 && is_finite(size) ? weight * (overlap / size) : weight);
    s->status.settled = s->status.halt != HALT_NONE;
}

STEP(bicgstab_blend) {
    axpy(row, BI_SHADOW, BI_BLEND, BI_T);
}

SCHEDULE(bicgstab_start_anew) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, bicgstab_shadow, BI_Y, R, no_step, NO_SUM);
    SUMMED_PRODUCT(BI_T, BI_Y, R, DOT_AND_SQUARE);
    SWEEP(WHILE_RUNNING, BACKWARD, bicgstab_blend_weight, bicgstab_blend, NO_SUM);
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, bicgstab_dots, SUM(bicgstab_begin));
}

SCHEDULE(bicgstab_resume) {
    SWEEP(ALWAYS, FORWARD, no_scalars, zero_correction, NO_SUM);
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, bicgstab_dots, SUM(bicgstab_rho));
}

METHOD(bicgstab) = {.id = CGSOLVE_METHOD_BICGSTAB,
                    .name = "bicgstab",
                    .last_vector = BI_SHADOW,
                    .last_scalar = BI_BLEND,
                    .resident_vectors = 1U << CORRECTION | 1U << R | 1U << BI_P | 1U << BI_V |
                                        1U << BI_SHADOW,
                    .start = bicgstab_start,
                    .iteration = bicgstab_iteration,
                    .start_anew = bicgstab_start_anew,
                    .in_single = {.drop = 0.1, .resume = bicgstab_resume}};
