#pragma once

#include "runtime/loop.h"

typedef struct {
    const double *vector;
    int64_t rows, part_rows;
    double *sums;
} PartSums;

LOOP(sum_parts, PartSums) {
    double sum = 0;
    for (int64_t row = i * a.part_rows; row < min64((i + 1) * a.part_rows, a.rows); row++)
        sum += a.vector[row];
    a.sums[i] = sum;
}
