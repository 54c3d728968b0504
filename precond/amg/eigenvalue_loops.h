#pragma once

#include <math.h>

#include "runtime/loop.h"

// Lanczos's method on H A H, where H^2 = |W|. The product gives y = H A u for u = H v, with v.y and y.y.
typedef struct {
    Precision precision;
    const void *weight;
    void *root, *v, *earlier, *u, *y;
    const double *sums; // two for each step
    int step;
    double first_entry; // gives the first v a norm of 1
} Lanczos;

// The subdiagonal entry after `step`, since |y|^2 is the sum of the squares of its column.
PORTABLE double lanczos_beta(const double *sums, int step) {
    double square = 0;
    for (int k = 0; k <= step; k++)
        square = fmax(0.0, sums[2 * k + 1] - sums[2 * k] * sums[2 * k] - square);
    return sqrt(square);
}

LOOP(amg_start_lanczos, Lanczos) {
    uint64_t hash = (uint64_t)(i + 1) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9ULL;
    const double root = sqrt(fabs(load_real(a.weight, a.precision, i))),
                 v = hash >> 63 ? -a.first_entry : a.first_entry;
    store_real(a.root, a.precision, i, root);
    store_real(a.v, a.precision, i, v);
    store_real(a.earlier, a.precision, i, 0);
    store_real(a.u, a.precision, i, root * v);
}

LOOP(amg_advance_lanczos, Lanczos) {
    const double beta = lanczos_beta(a.sums, a.step), v = load_real(a.v, a.precision, i);
    const double rest = load_real(a.y, a.precision, i) - a.sums[2 * a.step] * v -
                        lanczos_beta(a.sums, a.step - 1) * load_real(a.earlier, a.precision, i);
    const double next = beta > 0 ? rest / beta : 0;
    store_real(a.earlier, a.precision, i, v);
    store_real(a.v, a.precision, i, next);
    store_real(a.u, a.precision, i, load_real(a.root, a.precision, i) * next);
}
