// The steps of a cycle that aren't sparse products. A turn is an entry of interleaved columns.
#pragma once

#include "runtime/loop.h"

// Between the caller's vector and level 0's.
typedef struct {
    Precision callers_precision, precision;
    const int32_t *slot;  // may be NULL
    const double *scales; // likewise
    double factor;
    const void *from;
    void *to;
    const int *skip;
    int width_bits;
} LevelTransfer;

LOOP_FUNCTION int64_t place_on_level_0(const LevelTransfer *a, int64_t i) {
    const int64_t row = i >> a->width_bits;
    return a->slot ? i + (a->slot[row] - row) * (1 << a->width_bits) : i;
}

LOOP(amg_enter_level_0, LevelTransfer) {
    if (!a.skip || !*a.skip)
        store_real(a.to, a.precision, place_on_level_0(&a, i),
                   (a.scales ? a.scales[i >> a.width_bits] : 1) * load_real(a.from, a.callers_precision, i));
}

LOOP(amg_leave_level_0, LevelTransfer) {
    if (!a.skip || !*a.skip)
        store_real(a.to, a.callers_precision, i,
                   a.factor * load_real(a.from, a.precision, place_on_level_0(&a, i)));
}

// The inverse stays in double, since rounding its large entries could swamp its small eigenvalues.
typedef struct {
    Precision precision;
    int32_t rows;
    const double *inverse;
    double sign;
    const void *r;
    void *z;
    const int *skip;
    int width_bits;
} DenseProduct;

LOOP(amg_apply_inverse, DenseProduct) {
    enum { CHAINS = 16 }; // loads that are in flight together
    if (a.skip && *a.skip)
        return;
    const int64_t row = i >> a.width_bits, column = i - (row << a.width_bits);
    double sum = 0;
    for (int32_t first = 0; first < a.rows; first += CHAINS) {
        double term[CHAINS];
        for (int k = 0; k < CHAINS; k++) {
            const int64_t j = min64(first + k, a.rows - 1);
            term[k] = a.inverse[j * a.rows + row] * load_real(a.r, a.precision, (j << a.width_bits) + column);
        }
        for (int k = 0; k < CHAINS; k++)
            sum += first + k < a.rows ? term[k] : 0;
    }
    store_real(a.z, a.precision, i, a.sign * sum);
}
