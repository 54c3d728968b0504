// Row sums and smoothing weights.
#pragma once

#include <math.h>
#include <string.h>

#include "precond/amg/level_matrix.h"
#include "runtime/lanes.h"

// A row takes the sums of the whole stretches within it ready-made, so that no turn walks all of a hub.
enum { STRETCH = 256 };

typedef struct {
    Csr csr;
    const double *column_scale; // NULL stands for 1
    double *stretch_sum;        // only for stretches that lie within one row
    double *row_sum;
    int lanes;
} MagnitudeSums;

LOOP_FUNCTION double sum_magnitudes(const MagnitudeSums a, Lane lane, int64_t from, int64_t to) {
    double sum = 0;
    for (int64_t k = from + lane.index; k < to; k += lane.count)
        sum += fabs(a.csr.value[k]) * (a.column_scale ? a.column_scale[a.csr.column[k]] : 1);
    return lanes_sum(lane, sum);
}

LOOP(amg_sum_stretches, MagnitudeSums) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t stretch = lane.row, from = stretch * STRETCH;
    if (from + STRETCH > a.csr.row_start[row_holding(a.csr.row_start, a.csr.rows, from) + 1])
        return;
    const double sum = sum_magnitudes(a, lane, from, from + STRETCH);
    if (lane.index == 0)
        a.stretch_sum[stretch] = sum;
}

LOOP(amg_sum_rows, MagnitudeSums) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t start = a.csr.row_start[lane.row], end = a.csr.row_start[lane.row + 1];
    int64_t at = min64(divide_up(start, STRETCH) * STRETCH, end);
    double sum = sum_magnitudes(a, lane, start, at);
    for (; at + STRETCH <= end; at += STRETCH)
        sum += a.stretch_sum[at / STRETCH];
    sum += sum_magnitudes(a, lane, at, end);
    if (lane.index == 0)
        a.row_sum[lane.row] = a.column_scale ? sum / a.column_scale[lane.row] : sum;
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
    if (bits > *(volatile int64_t *)a.largest) // spares most rows the atomic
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
