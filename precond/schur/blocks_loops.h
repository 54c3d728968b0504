#pragma once

#include <math.h>

#include "matrices/search.h"
#include "runtime/loop.h"

typedef struct {
    const uint8_t *marks; // or NULL, and then
    const double *diagonal;
    int32_t *before; // the constraints before each row, once it is scanned
    int32_t leading, *place, *row;
} RowSplitting;

LOOP(schur_mark_constraints, RowSplitting) {
    a.before[i] = a.marks ? a.marks[i] : a.diagonal[i] == 0;
}

LOOP(schur_place_rows, RowSplitting) {
    const bool constraint = a.before[i + 1] > a.before[i];
    a.place[i] = constraint ? a.leading + a.before[i] : (int32_t)i - a.before[i];
    a.row[a.place[i]] = (int32_t)i;
}

// Row i of the block is row[i] of A, and has the columns whose place is from `first` to before `end`.
// Without `place` it has them all, as they are.
typedef struct {
    Csr matrix;
    const int32_t *row, *place;
    int32_t first, end;
    int64_t *length;
    Csr block;
} Extraction;

// Negative outside the block.
LOOP_FUNCTION int32_t column_in_block(const Extraction a, int64_t entry) {
    const int32_t place = a.place ? a.place[a.matrix.column[entry]] : a.matrix.column[entry];
    return place < a.end ? place - a.first : -1;
}

LOOP(schur_measure_block, Extraction) {
    int64_t length = 0;
    for (int64_t k = a.matrix.row_start[a.row[i]]; k < a.matrix.row_start[a.row[i] + 1]; k++)
        length += column_in_block(a, k) >= 0;
    a.length[i] = length;
}

LOOP(schur_fill_block, Extraction) {
    int64_t to = a.block.row_start[i];
    for (int64_t k = a.matrix.row_start[a.row[i]]; k < a.matrix.row_start[a.row[i] + 1]; k++) {
        const int32_t column = column_in_block(a, k);
        if (column >= 0) {
            a.block.column[to] = column;
            a.block.value[to++] = a.matrix.value[k];
        }
    }
}

LOOP_FUNCTION double over_diagonal(const Csr *a, int64_t row, double value) {
    const double quotient = value / entry_at(a, row, row);
    return fabs(quotient) <= DBL_MAX ? quotient : 0;
}

// W = [D^-1 G; -I], with its rows in the order of A's.
typedef struct {
    Csr matrix;
    const int32_t *place;
    int32_t leading;
    int64_t *length;
    Csr w;
} BlockElimination;

LOOP(schur_measure_elimination, BlockElimination) {
    int64_t length = 0;
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++)
        length += a.place[a.matrix.column[k]] >= a.leading;
    a.length[i] = a.place[i] < a.leading ? length : 1;
}

LOOP(schur_fill_elimination, BlockElimination) {
    int64_t to = a.w.row_start[i];
    if (a.place[i] >= a.leading) {
        a.w.column[to] = a.place[i] - a.leading;
        a.w.value[to] = -1;
        return;
    }
    const double inverse = over_diagonal(&a.matrix, i, 1);
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++) {
        const int32_t column = a.place[a.matrix.column[k]] - a.leading;
        if (column >= 0) {
            a.w.column[to] = column;
            a.w.value[to++] = inverse * a.matrix.value[k];
        }
    }
}

typedef struct {
    Csr matrix;
    const int32_t *row, *place;
    int32_t leading;
    double stand_in, *diagonal;
} ConstraintDiagonal;

LOOP(schur_sum_diagonal, ConstraintDiagonal) {
    const int32_t row = a.row[a.leading + i];
    double sum = -entry_at(&a.matrix, row, row);
    for (int64_t k = a.matrix.row_start[row]; k < a.matrix.row_start[row + 1]; k++) {
        const int32_t j = a.matrix.column[k];
        if (a.place[j] < a.leading)
            sum += a.matrix.value[k] * over_diagonal(&a.matrix, j, entry_at(&a.matrix, j, row));
    }
    a.diagonal[i] = fabs(sum) >= DBL_MIN && fabs(sum) <= DBL_MAX ? sum : a.stand_in;
}

typedef struct {
    const double *from;
    double *to;
    const int32_t *row;
    int64_t rows, leading;
} LeadingRows;

LOOP(schur_gather_leading, LeadingRows) {
    a.to[i] = a.from[i / a.leading * a.rows + a.row[i % a.leading]];
}
