#pragma once

#include <math.h>
#include <string.h>

#include "matrices/inspect.h"
#include "runtime/loop.h"

typedef struct {
    RowFacts rows;
    double *x, *residual;
    int64_t *largest_bits; // of the boundary values' magnitudes
    double rounding;       // of those values, relative to the largest
    Precision precision;
    const Complex *diagonal; // of a complex matrix, since the traits lack its phase; otherwise NULL
} BoundaryRows;

// A boundary row's diagonal is its largest entry, or close to that.
LOOP_FUNCTION Complex boundary_step(const BoundaryRows a, int64_t row) {
    const Complex residual = load_scalar(a.residual, a.precision, row);
    if (a.diagonal)
        return ratio_of(residual, a.diagonal[row]);
    return residual / (a.rows.traits[row] & ROW_NEGATIVE ? -a.rows.largest[row] : a.rows.largest[row]);
}

LOOP_FUNCTION bool is_only_rounding(const BoundaryRows a, int64_t row) {
    double largest;
    memcpy(&largest, a.largest_bits, sizeof largest);
    return magnitude_of(boundary_step(a, row)) <= a.rounding * largest;
}

// A step of Jacobi's method on the boundary rows alone.
LOOP(relax_boundary_rows, BoundaryRows) {
    if (a.rows.traits[i] & ROW_BOUNDARY && !is_only_rounding(a, i) &&
        magnitude_of(boundary_step(a, i)) <= DBL_MAX)
        store_scalar(a.x, a.precision, i, load_scalar(a.x, a.precision, i) + boundary_step(a, i));
}

LOOP(find_largest_boundary_value, BoundaryRows) {
    const double magnitude = magnitude_of(load_scalar(a.x, a.precision, i));
    int64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    if (bits > *(volatile int64_t *)a.largest_bits)
        atomic_max64(a.largest_bits, bits);
}

// A negative `rounding` zeroes them all.
LOOP(zero_boundary_rows, BoundaryRows) {
    if (a.rows.traits[i] & ROW_BOUNDARY && (a.rounding < 0 || is_only_rounding(a, i)))
        store_scalar(a.residual, a.precision, i, 0);
}

typedef struct {
    const double *from, *largest;
    double *to;
    Precision precision;
} RowScaling;

LOOP(divide_by_row_scales, RowScaling) {
    store_scalar(a.to, a.precision, i,
                 a.largest[i] > 0 ? load_scalar(a.from, a.precision, i) / a.largest[i] : 0);
}
