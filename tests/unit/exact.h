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

// Entry i of b - Ax, which for a complex matrix counts the parts.
static inline ExactRow exact_row(const Csr *a, int64_t i, const double *x, double b) {
    const int parts = a->is_complex ? 2 : 1, part = (int)(i % parts);
    Quad sum = b;
    long double terms = fabs(b);
    for (int64_t k = parts * a->row_start[i / parts]; k < parts * a->row_start[i / parts + 1]; k++) {
        const int of_value = (int)(k % parts);
        const double value = of_value > part ? -a->value[k] : a->value[k];
        const double entry = x[parts * (int64_t)a->column[k / parts] + (of_value ^ part)];
        sum -= (Quad)value * entry;
        terms += fabsl((long double)value * entry);
    }
    return (ExactRow){(long double)sum, terms};
}
