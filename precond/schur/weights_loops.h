#pragma once

#include <math.h>

#include "runtime/hash.h"
#include "runtime/loop.h"

enum { PROBE_CHUNK = 128 };

// Of the constraints, the probe p is in z.
typedef struct {
    Precision precision;
    int64_t count;
    const double *diagonal;
    void *r, *z;
    double factor;
    const void *image; // of p, whose entry i is at row[i], or at i without `row`
    const int32_t *row;
    double *sums; // for each chunk
} SchurProbe;

// Noise of the same energy in every row.
LOOP(schur_draw_probe, SchurProbe) {
    const uint64_t bits = random_bits(0, (uint64_t)i);
    store_real(a.z, a.precision, i, ((double)(bits >> 11) * 0x1p-52 - 1) / sqrt(fabs(a.diagonal[i])));
}

// r = factor |diag(L)| p
LOOP(schur_weigh_probe, SchurProbe) {
    store_real(a.r, a.precision, i, a.factor * fabs(a.diagonal[i]) * load_real(a.z, a.precision, i));
}

// p . image, with each row signed as its diagonal is. Without an image, p . |diag(L)| p.
LOOP(schur_sum_energy, SchurProbe) {
    double sum = 0;
    for (int64_t k = i * PROBE_CHUNK; k < min64(a.count, (i + 1) * PROBE_CHUNK); k++) {
        const double p = load_real(a.z, a.precision, k), diagonal = a.diagonal[k];
        const double image = a.image ? load_real(a.image, a.precision, a.row ? a.row[k] : k) : diagonal * p;
        sum += diagonal < 0 ? -p * image : p * image;
    }
    a.sums[i] = sum;
}
