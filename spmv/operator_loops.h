#pragma once

#include "runtime/complex_number.h"
#include "runtime/loop.h"

typedef struct {
    Precision precision;
    double factor;
    const void *x, *scale, *add; // the last two may be NULL
    void *y;
    const int *skip;
    int width_bits; // of interleaved columns, which share a row's scale
} ScaledSum;

// y = add + factor scale .* x
LOOP(add_scaled, ScaledSum) {
    if (a.skip && *a.skip)
        return;
    if (a.precision == PRECISION_COMPLEX) {
        const Complex x = ((const Complex *)a.x)[i];
        const Complex term = a.factor * (a.scale ? product_of(((const Complex *)a.scale)[i], x) : x);
        ((Complex *)a.y)[i] = a.add ? ((const Complex *)a.add)[i] + term : term;
        return;
    }
    const double term = a.factor * (a.scale ? load_real(a.scale, a.precision, i >> a.width_bits) : 1) *
                        load_real(a.x, a.precision, i);
    store_real(a.y, a.precision, i, a.add ? load_real(a.add, a.precision, i) + term : term);
}
