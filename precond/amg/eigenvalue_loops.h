#pragma once

#include <math.h>

#include "runtime/lanes.h"

// Lanczos's method on H A H, where H^2 = |W|. The product gives y = H A u for u = H v, with v.y and y.y.
typedef struct {
    Precision precision;
    const void *weight;
    void *root, *v, *earlier, *u, *y;
    const double *sums; // two for each step
    int step;
    double first_entry; // gives the first v a norm of 1
    int64_t first_row;  // among all ranks' rows
} Lanczos;

// The subdiagonal entry after `step`, since |y|^2 is the sum of the squares of its column.
PORTABLE double lanczos_beta(const double *sums, int step) {
    double square = 0;
    for (int k = 0; k <= step; k++)
        square = fmax(0.0, sums[2 * k + 1] - sums[2 * k] * sums[2 * k] - square);
    return sqrt(square);
}

LOOP(amg_start_lanczos, Lanczos) {
    uint64_t hash = (uint64_t)(a.first_row + i + 1) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9ULL;
    const double root = sqrt(fabs(load_real(a.weight, a.precision, i))),
                 v = hash >> 63 ? -a.first_entry : a.first_entry;
    store_real(a.root, a.precision, i, root);
    store_real(a.v, a.precision, i, v);
    store_real(a.earlier, a.precision, i, 0);
    store_real(a.u, a.precision, i, root * v);
}

enum { ROWS_OF_A_PARTIAL_SUM = 2048 };

typedef struct {
    Lanczos lanczos;
    int32_t rows;
    double *partial; // v.y and y.y, for each stretch of rows
    int lanes;
} LanczosSums;

LOOP(amg_sum_for_lanczos, LanczosSums) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t first = lane.row * ROWS_OF_A_PARTIAL_SUM,
                  end = min64(first + ROWS_OF_A_PARTIAL_SUM, a.rows);
    double vy = 0, yy = 0;
    for (int64_t k = first + lane.index; k < end; k += lane.count) {
        const double y = load_real(a.lanczos.y, a.lanczos.precision, k);
        vy += load_real(a.lanczos.v, a.lanczos.precision, k) * y;
        yy += y * y;
    }
    vy = lanes_sum(lane, vy);
    yy = lanes_sum(lane, yy);
    if (lane.index == 0) {
        a.partial[2 * lane.row] = vy;
        a.partial[2 * lane.row + 1] = yy;
    }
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
