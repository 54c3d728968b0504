#pragma once

#include "runtime/complex_number.h"
#include "runtime/loop.h"

typedef struct {
    const double *vector;
    int64_t rows, part_rows;
    Precision precision;
    double *sums; // pairs
} PartSums;

LOOP(sum_parts, PartSums) {
    Complex sum = 0;
    for (int64_t row = i * a.part_rows; row < min64((i + 1) * a.part_rows, a.rows); row++)
        sum += load_scalar(a.vector, a.precision, row);
    a.sums[2 * i] = real_part(sum);
    a.sums[2 * i + 1] = imaginary_part(sum);
}
