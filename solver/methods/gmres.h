// Restarted GMRES, preconditioned from the right, with classical Gram-Schmidt done twice.
// Saad and Schultz, "GMRES: a generalized minimal residual algorithm", 1986.
//
//     start    v = r / |r|,  V = [v],  g = |r| e1
//     repeat   q = A M^-1 v
//              twice:  h = V' q,  q -= V h
//              rotate the column (h, |q|) into the triangle T, and g with it
//              v = q / |q|,  V = [V v]
//     finish   d += M^-1 V T^-1 g
#pragma once

#include "solver/engines/basis.h"
#include "solver/methods/common.h"

static const VectorId GM_V = R, GM_Z = OWN_VECTOR(0);
static const ScalarId GM_INVERSE_NORM = OWN_SCALAR(0);
static const SumId GM_SQUARE = OWN_SUM(0);

// BEST holds the correction from before this cycle.
SCALARS(gmres_keep) {
    s->status.keep_now = 1;
}

// q = r,  g = |q| e1
STEP(gmres_open) {
    copy(row, Q, R);
    dot(row, GM_SQUARE, Q, Q);
    keep(row);
}

SCALARS(gmres_begin) {
    const double norm = sqrt(total_real(s, GM_SQUARE));
    s->hessenberg.column = 0;
    *(Scalar *)s->hessenberg.rotated_rhs = norm;
    set(s, GM_INVERSE_NORM, quotient(s, 1, norm));
}

// v = q / |q|
STEP(gmres_normalise) {
    copy(row, GM_V, Q);
    scale(row, GM_V, GM_INVERSE_NORM);
}

SCHEDULE(gmres_start) {
    SWEEP(ALWAYS, BACKWARD, gmres_keep, gmres_open, SUM(gmres_begin));
    SWEEP(UNTIL_SETTLED, FORWARD, no_scalars, gmres_normalise, NO_SUM);
    basis_append(engine, GM_V);
}

// |q|, once it is orthogonal to V
STEP(gmres_dots) {
    dot(row, GM_SQUARE, Q, Q);
}

PORTABLE Scalar gmres_h(const State *s, int i) {
    return load_working(s->hessenberg.weights[0], s->precision, i) +
           load_working(s->hessenberg.weights[1], s->precision, i);
}

// Givens rotations bring (h, |q|) to triangular form. The last entry of g is then the residual's norm.
// The sines and the pivots are real.
SCALARS(gmres_rotate) {
    const Hessenberg h = s->hessenberg;
    const int j = h.column;
    Scalar *column = (Scalar *)h.triangle + (int64_t)j * h.restart, upper = gmres_h(s, 0);
    Scalar *cosine = (Scalar *)h.cosine, *g = (Scalar *)h.rotated_rhs;
    for (int i = 0; i < j; i++) {
        const Scalar lower = gmres_h(s, i + 1);
        column[i] = product_of(conjugate(cosine[i]), upper) + h.sine[i] * lower;
        upper = product_of(cosine[i], lower) - h.sine[i] * upper;
    }
    const double norm = sqrt(total_real(s, GM_SQUARE)), pivot = hypot(magnitude_of(upper), norm);
    if (!(pivot > 0 && is_finite(pivot))) {
        halt_at_once(s, pivot == 0 ? HALT_BREAKDOWN : HALT_NOT_FINITE);
        return;
    }
    column[j] = pivot;
    cosine[j] = upper / pivot;
    h.sine[j] = norm / pivot;
    const double residual = -h.sine[j] * real_part(g[j]);
    g[j] = real_part(g[j]) * conjugate(cosine[j]);
    g[j + 1] = residual;
    set(s, GM_INVERSE_NORM, quotient(s, 1, norm));
    if (++s->hessenberg.column == h.restart)
        halt_after(s, HALT_CYCLE);
    end_iteration(s, residual * residual, 0, 0);
}

// from q = A z on
SCHEDULE(gmres_extend_basis) {
    PRODUCT(Q, GM_Z);
    for (int pass = 0; pass < 2; pass++) {
        basis_sum_dots(engine, Q, pass);
        basis_subtract(engine, Q, pass);
    }
    SWEEP(WHILE_RUNNING, FORWARD, no_scalars, gmres_dots, SUM(gmres_rotate));
    SWEEP(UNTIL_SETTLED, FORWARD, no_scalars, gmres_normalise, NO_SUM);
    basis_append(engine, GM_V);
}

SCHEDULE(gmres_iteration) {
    PRECONDITIONED_SWEEP(WHILE_RUNNING, FORWARD, no_scalars, no_step, GM_Z, GM_V, no_step, NO_SUM);
    gmres_extend_basis(engine);
}

// q = 0, and -T^-1 g in the first weights, so that subtracting gives q = V T^-1 g
STEP(gmres_zero) {
    zero(row, Q);
}

SCALARS(gmres_back_substitute) {
    const Hessenberg h = s->hessenberg;
    const Scalar *triangle = (const Scalar *)h.triangle;
    for (int i = h.column - 1; i >= 0; i--) {
        Scalar sum = ((const Scalar *)h.rotated_rhs)[i];
        for (int j = i + 1; j < h.column; j++)
            sum +=
                product_of(triangle[(int64_t)j * h.restart + i], load_working(h.weights[0], s->precision, j));
        store_working(h.weights[0], s->precision, i, -sum / real_part(triangle[(int64_t)i * h.restart + i]));
    }
}

SCHEDULE(gmres_combine_directions) {
    SWEEP(ALWAYS, FORWARD, no_scalars, gmres_zero, SUM(gmres_back_substitute));
    basis_subtract_solution(engine, Q);
}

// d += z, once z = M^-1 q. The cycle can go on afterwards.
STEP(gmres_correct) {
    copy(row, CORRECTION, BEST);
    add(row, CORRECTION, GM_Z);
}

SCHEDULE(gmres_finish) {
    gmres_combine_directions(engine);
    PRECONDITIONED_SWEEP(ALWAYS, FORWARD, no_scalars, no_step, GM_Z, Q, gmres_correct, NO_SUM);
}

METHOD(gmres) = {.id = CGSOLVE_METHOD_GMRES,
                 .name = "gmres",
                 .has_basis = true,
                 .last_vector = GM_Z,
                 .start = gmres_start,
                 .iteration = gmres_iteration,
                 .finish = gmres_finish,
                 .in_single = {.drop = 1e-4}};
