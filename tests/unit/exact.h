// Residuals in quadruple precision, in which a product of two doubles is exact.
#pragma once

#include <float.h>
#include <math.h>

#include "matrices/csr.h"

#if LDBL_MANT_DIG >= 113
typedef long double Quad;
#else
typedef __float128 Quad;
#endif

typedef struct {
    long double residual;
    long double terms; // the sum of their magnitudes, b's included
} ExactRow;

// Part 0 or 1 of a complex row.
static inline ExactRow exact_part(const Csr *a, int32_t row, int part, const double *x, double b) {
    Quad sum = b;
    long double terms = fabs(b);
    for (int64_t k = 2 * a->row_start[row]; k < 2 * a->row_start[row + 1]; k++) {
        const int of_value = (int)(k % 2);
        const double value = of_value > part ? -a->value[k] : a->value[k];
        const double entry = x[2 * (int64_t)a->column[k / 2] + (of_value ^ part)];
        sum -= (Quad)value * entry;
        terms += fabsl((long double)value * entry);
    }
    return (ExactRow){(long double)sum, terms};
}

static inline ExactRow exact_row(const Csr *a, int32_t row, const double *x, double b) {
    Quad sum = b;
    long double terms = fabs(b);
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
        sum -= (Quad)a->value[k] * x[a->column[k]];
        terms += fabsl((long double)a->value[k] * x[a->column[k]]);
    }
    return (ExactRow){(long double)sum, terms};
}
