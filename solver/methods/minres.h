// Preconditioned MINRES. It minimises a preconditioned norm, so r is carried along for its 2-norm.
// Paige and Saunders, "Solution of sparse indefinite systems of linear equations", 1975.
//
//     start    u = r,  z = M^-1 u,  beta = sqrt(u.z),  v = z / beta
//     repeat   q = A v - (beta / beta_old) u_old,  alpha = v.q
//              u = q - (alpha / beta) u,  z = M^-1 u,  beta = sqrt(u.z)
//              a Givens rotation (c, s) gives gamma, delta, epsilon and phi
//              w = (v - epsilon w_old - delta w) / gamma,  d += phi w
//              r = s^2 r - (phi / gamma) u,  v = z / beta
#pragma once

#include "solver/methods/common.h"

static const VectorId MR_V = OWN_VECTOR(0), MR_U = OWN_VECTOR(1), MR_U_OLD = OWN_VECTOR(2),
                      MR_W = OWN_VECTOR(3), MR_W_OLD = OWN_VECTOR(4), MR_Z = Q;
static const ScalarId MR_ALPHA = OWN_SCALAR(0), MR_BETA = OWN_SCALAR(1), MR_INVERSE_BETA = OWN_SCALAR(2),
                      MR_BETA_RATIO = OWN_SCALAR(3), MR_ALPHA_BY_BETA = OWN_SCALAR(4),
                      MR_COSINE = OWN_SCALAR(5), MR_SINE = OWN_SCALAR(6), MR_SINE_SQUARE = OWN_SCALAR(7),
                      MR_DELTA = OWN_SCALAR(8), MR_DELTA_BAR = OWN_SCALAR(9), MR_EPSILON = OWN_SCALAR(10),
                      MR_NEXT_EPSILON = OWN_SCALAR(11), MR_INVERSE_GAMMA = OWN_SCALAR(12),
                      MR_PHI = OWN_SCALAR(13), MR_PHI_BAR = OWN_SCALAR(14), MR_PHI_BY_GAMMA = OWN_SCALAR(15),
                      MR_NORM = OWN_SCALAR(16);
static const SumId MR_SUM = OWN_SUM(0);

// u = r
STEP(minres_open) {
    copy(row, MR_U, R);
    zero(row, MR_U_OLD);
    zero(row, MR_W);
    zero(row, MR_W_OLD);
}

// beta = sqrt(u.z)
STEP(minres_dots) {
    dot(row, MR_SUM, MR_U, MR_Z);
}

SCALARS(minres_begin) {
    if (total_real(s, MR_SUM) < 0) {
        halt_at_once(s, HALT_INDEFINITE);
        return;
    }
    set(s, MR_BETA, sqrt(total_real(s, MR_SUM)));
    set(s, MR_PHI_BAR, get_real(s, MR_BETA));
    set(s, MR_INVERSE_BETA, quotient(s, 1, get_real(s, MR_BETA)));
    set(s, MR_COSINE, -1);
    set(s, MR_SINE, 0);
    set(s, MR_DELTA_BAR, 0);
    set(s, MR_NEXT_EPSILON, 0);
    set(s, MR_BETA_RATIO, 0);
    set(s, MR_NORM, 0);
}

// v = z / beta
STEP(minres_normalise) {
    copy(row, MR_V, MR_Z);
    scale(row, MR_V, MR_INVERSE_BETA);
}

SCHEDULE(minres_start) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, minres_open, MR_Z, MR_U, minres_dots,
                         SUM(minres_begin));
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, minres_normalise, NO_SUM);
}

// q -= (beta / beta_old) u_old,  alpha = v.q
STEP(minres_remove_old) {
    keep(row);
    axmy(row, Q, MR_BETA_RATIO, MR_U_OLD);
    dot(row, MR_SUM, MR_V, Q);
}

SCALARS(minres_alpha) {
    set(s, MR_ALPHA, total_real(s, MR_SUM));
    set(s, MR_ALPHA_BY_BETA, quotient(s, get_real(s, MR_ALPHA), get_real(s, MR_BETA)));
}

// u = q - (alpha / beta) u
STEP(minres_remove_current) {
    axmy(row, Q, MR_ALPHA_BY_BETA, MR_U);
    copy(row, MR_U_OLD, MR_U);
    copy(row, MR_U, Q);
}

// `image` is |A r| / |r| for the last iterate. Past a least-squares solution x grows until rounding makes the
// recurrence fall, so the host must watch from there on. It gets that iterate first if this very step may
// divide by noise.
PORTABLE void minres_test_least_squares(State *s, double column, double image, double gamma) {
    const double negligible = s->precision == PRECISION_SINGLE ? 1e-3 : 5e-7;
    set(s, MR_NORM, fmax(get_real(s, MR_NORM), column));
    if (!s->status.near_null && gamma <= negligible * get_real(s, MR_NORM))
        halt_after(s, HALT_BREAKDOWN);
    s->status.near_null |= image <= negligible * get_real(s, MR_NORM);
}

// The last rotation acts on the new column of the Lanczos matrix, and a new one removes its beta.
SCALARS(minres_rotate) {
    const double alpha = get_real(s, MR_ALPHA), beta = sqrt(total_real(s, MR_SUM)),
                 delta_bar = get_real(s, MR_DELTA_BAR);
    const double cosine = get_real(s, MR_COSINE), sine = get_real(s, MR_SINE);
    const double gamma_bar = sine * delta_bar - cosine * alpha, gamma = hypot(gamma_bar, beta);
    set(s, MR_INVERSE_GAMMA, quotient(s, 1, gamma));
    minres_test_least_squares(s, fmax(fabs(alpha), beta), fmax(fabs(gamma_bar), fabs(cosine * beta)), gamma);
    if (s->status.halt) {
        halt_at_once(s, total_real(s, MR_SUM) < 0 ? HALT_INDEFINITE : (Halt)s->status.halt);
        return;
    }
    set(s, MR_DELTA, cosine * delta_bar + sine * alpha);
    set(s, MR_EPSILON, get_real(s, MR_NEXT_EPSILON));
    set(s, MR_NEXT_EPSILON, sine * beta);
    set(s, MR_DELTA_BAR, -cosine * beta);
    set(s, MR_COSINE, gamma_bar / gamma);
    set(s, MR_SINE, beta / gamma);
    set(s, MR_SINE_SQUARE, get_real(s, MR_SINE) * get_real(s, MR_SINE));
    set(s, MR_PHI, get_real(s, MR_COSINE) * get_real(s, MR_PHI_BAR));
    set(s, MR_PHI_BAR, get_real(s, MR_PHI_BAR) * get_real(s, MR_SINE));
    set(s, MR_PHI_BY_GAMMA, get_real(s, MR_PHI) / gamma);
    set(s, MR_BETA_RATIO, beta / get_real(s, MR_BETA));
    set(s, MR_BETA, beta);
    set(s, MR_INVERSE_BETA, beta > gamma / precision_largest(PRECISION_SINGLE) ? 1 / beta : 0);
}

// w = (v - epsilon w_old - delta w) / gamma,  d += phi w,  r = s^2 r - (phi / gamma) u,  v = z / beta
STEP(minres_advance) {
    axmy(row, MR_V, MR_EPSILON, MR_W_OLD);
    axmy(row, MR_V, MR_DELTA, MR_W);
    copy(row, MR_W_OLD, MR_W);
    copy(row, MR_W, MR_V);
    scale(row, MR_W, MR_INVERSE_GAMMA);
    axpy(row, CORRECTION, MR_PHI, MR_W);
    scale(row, R, MR_SINE_SQUARE);
    axmy(row, R, MR_PHI_BY_GAMMA, MR_U);
    dot(row, MR_SUM, R, R);
    minres_normalise(row);
}

SCALARS(minres_end) {
    if (get_real(s, MR_INVERSE_BETA) == 0)
        halt_after(s, HALT_BREAKDOWN);
    if (s->status.near_null && total_real(s, MR_SUM) < s->stop.squared_watch)
        halt_after(s, HALT_PAUSE);
    end_iteration(s, total_real(s, MR_SUM), 0, 0);
}

SCHEDULE(minres_iteration) {
    PRODUCT(Q, MR_V);
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, minres_remove_old, SUM(minres_alpha));
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, minres_remove_current, MR_Z, MR_U, minres_dots,
                         SUM(minres_rotate));
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, minres_advance, SUM(minres_end));
}

METHOD(minres) = {.id = CGSOLVE_METHOD_MINRES,
                  .name = "minres",
                  .needs_symmetry = true,
                  .shape = SHAPE_POSITIVE,
                  .last_vector = MR_W_OLD,
                  .start = minres_start,
                  .iteration = minres_iteration,
                  .in_single = {.drop = 1e-4}};
