// Row sums and smoothing weights.
#pragma once

#include <math.h>
#include <string.h>

#include "precond/amg/level_matrix.h"
#include "runtime/loop.h"

// A row takes the sums of the whole stretches within it ready-made, so that no turn walks all of a hub.
enum { STRETCH = 256 };

typedef struct {
    Csr csr;
    const double *column_scale; // NULL stands for 1
    double *stretch_sum;        // only for stretches that lie within one row
    double *row_sum;
} MagnitudeSums;

LOOP_FUNCTION double sum_magnitudes(const MagnitudeSums a, int64_t from, int64_t to) {
    double sum = 0;
    for (int64_t k = from; k < to; k++)
        sum += fabs(a.csr.value[k]) * (a.column_scale ? a.column_scale[a.csr.column[k]] : 1);
    return sum;
}

LOOP(amg_sum_stretches, MagnitudeSums) {
    const int64_t from = i * STRETCH;
    const int32_t row = row_holding(a.csr.row_start, a.csr.rows, from);
    if (from + STRETCH <= a.csr.row_start[row + 1])
        a.stretch_sum[i] = sum_magnitudes(a, from, from + STRETCH);
}

LOOP(amg_sum_rows, MagnitudeSums) {
    const int64_t start = a.csr.row_start[i];
    const int64_t end = a.csr.row_start[i + 1];
    int64_t at = min64(divide_up(start, STRETCH) * STRETCH, end);
    double sum = sum_magnitudes(a, start, at);
    for (; at + STRETCH <= end; at += STRETCH)
        sum += a.stretch_sum[at / STRETCH];
    sum += sum_magnitudes(a, at, end);
    a.row_sum[i] = a.column_scale ? sum / a.column_scale[i] : sum;
}

typedef struct {
    LevelMatrix matrix;
    const double *row_sum;
    int64_t *largest; // the bits of a positive double, which order as it does
    double floor;
} DiagonalRatios;

LOOP(amg_find_largest_ratio, DiagonalRatios) {
    const double diagonal = fabs(trusted_diagonal(a.matrix, i));
    if (diagonal == 0 || a.row_sum[i] <= a.floor * diagonal)
        return;
    const double ratio = a.row_sum[i] / diagonal;
    int64_t bits = 0;
    memcpy(&bits, &ratio, sizeof bits);
    atomic_max64(a.largest, bits);
}

typedef struct {
    LevelMatrix matrix;
    double *scale;
} UnitDiagonalScales;

LOOP(amg_scale_to_unit_diagonal, UnitDiagonalScales) {
    const double diagonal = fabs(trusted_diagonal(a.matrix, i));
    const double size = diagonal > 0 ? diagonal : a.matrix.mass[i];
    a.scale[i] = size > 0 ? 1 / sqrt(size) : 1;
}

typedef struct {
    LevelMatrix matrix;
    const double *row_sum;
    Precision precision;
    void *weight;
} SmootherWeights;

LOOP(amg_set_weights, SmootherWeights) {
    const double diagonal = trusted_diagonal(a.matrix, i);
    const double size = diagonal != 0 ? a.row_sum[i] : fmax(a.row_sum[i], a.matrix.mass[i]);
    const double sign = a.matrix.definite || diagonal == 0 ? a.matrix.sign : copysign(1.0, diagonal);
    store_real(a.weight, a.precision, i, size > 0 ? sign / size : sign);
}
