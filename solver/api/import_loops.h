#pragma once

#include <float.h>
#include <math.h>

#include "matrices/csr.h"
#include "matrices/entries.h"

// An array of 32- or 64-bit integers that count from `base`.
typedef struct {
    const void *data;
    int64_t base;
    bool wide;
} Indices;

// Wraps around, since the value is not checked yet.
PORTABLE int64_t index_at(Indices indices, int64_t k) {
    const int64_t raw =
        indices.wide ? ((const int64_t *)indices.data)[k] : ((const int32_t *)indices.data)[k];
    return (int64_t)((uint64_t)raw - (uint64_t)indices.base);
}

// Where each kind of fault first occurs, or INT64_MAX.
typedef struct {
    int64_t offset, row, column, value, disorder;
} Faults;

// The caller's pattern, where the device can read it, and the CSR that it becomes.
typedef struct {
    Indices row, column;
    bool coo;
    Csr matrix;
    Faults *faults;
    int64_t per_turn;
} Pattern;

LOOP(import_offsets, Pattern) {
    const int64_t offset = index_at(a.row, i);
    if ((i == 0 ? offset != 0 : offset < index_at(a.row, i - 1)) || offset > a.matrix.nnz ||
        (i == a.matrix.rows && offset != a.matrix.nnz))
        note_first(&a.faults->offset, i);
    if (a.row.data != a.matrix.row_start)
        a.matrix.row_start[i] = offset;
}

// `follows` says that the entry before this one is in the same row.
LOOP_FUNCTION void take_column(const Pattern *a, int64_t k, bool follows) {
    const int64_t column = index_at(a->column, k);
    if (column < 0 || column >= a->matrix.columns)
        note_first(&a->faults->column, k);
    if (follows && column <= index_at(a->column, k - 1))
        note_first(&a->faults->disorder, k);
    if (a->column.data != a->matrix.column)
        a->matrix.column[k] = (int32_t)column;
}

LOOP(import_csr_entries, Pattern) {
    const int64_t begin = i * a.per_turn, end = min64(begin + a.per_turn, a.matrix.nnz);
    int32_t row = row_holding(a.matrix.row_start, a.matrix.rows, begin);
    for (int64_t k = begin; k < end; k++) {
        while (a.matrix.row_start[row + 1] <= k)
            row++;
        take_column(&a, k, k > a.matrix.row_start[row]);
    }
}

LOOP(import_coo_entries, Pattern) {
    const int64_t row = index_at(a.row, i), previous = i > 0 ? index_at(a.row, i - 1) : -1;
    if (row < 0 || row >= a.matrix.rows)
        note_first(&a.faults->row, i);
    if (row < previous)
        note_first(&a.faults->disorder, i);
    take_column(&a, i, i > 0 && row == previous);
}

// The first of `count` ascending indices that is at least `wanted`.
LOOP_FUNCTION int64_t first_index_from(Indices indices, int64_t count, int64_t wanted) {
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (index_at(indices, middle) < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

LOOP(import_coo_offsets, Pattern) {
    a.matrix.row_start[i] = first_index_from(a.row, a.matrix.nnz, i);
}

// Sorts `count` entries by row and column, and merges each run of equal ones.
typedef struct {
    Pattern pattern;
    int64_t count;
    int column_bits;
    uint64_t *keys;
    void *source; // each sorted entry's place in the caller's arrays
    bool wide_source;
    int64_t *runs_before; // count + 1
    int64_t *run_start;   // NULL without duplicates
} Sorting;

LOOP(import_keys, Sorting) {
    const Csr *matrix = &a.pattern.matrix;
    const int64_t row =
        a.pattern.coo ? index_at(a.pattern.row, i) : row_holding(matrix->row_start, matrix->rows, i);
    a.keys[i] = (uint64_t)row << a.column_bits | (uint64_t)matrix->column[i];
    if (a.wide_source)
        ((int64_t *)a.source)[i] = i;
    else
        ((int32_t *)a.source)[i] = (int32_t)i;
}

LOOP_FUNCTION bool starts_run(const Sorting *a, int64_t k) {
    return k == 0 || k == a->count || a->keys[k] != a->keys[k - 1];
}

LOOP(import_mark_runs, Sorting) {
    a.runs_before[i] = starts_run(&a, i);
}

LOOP(import_merge_runs, Sorting) {
    if (!starts_run(&a, i))
        return;
    if (i < a.count)
        a.pattern.matrix.column[a.runs_before[i]] = (int32_t)(a.keys[i] & ((1ULL << a.column_bits) - 1));
    if (a.run_start)
        a.run_start[a.runs_before[i]] = i;
}

LOOP(import_sorted_offsets, Sorting) {
    const Indices keys = {a.keys, 0, true};
    a.pattern.matrix.row_start[i] = a.runs_before[first_index_from(keys, a.count, i << a.column_bits)];
}

typedef struct {
    const void *given;
    Precision precision; // of each part
    bool given_complex, is_complex;
    Indices source;           // no data where the order stays
    const int64_t *run_start; // NULL without duplicates
    double *value;
    Faults *faults;
} ValueGathering;

// The sort is stable, so duplicates are summed in the caller's order.
LOOP_FUNCTION double gathered_value(const ValueGathering a, int64_t first_given, int64_t i) {
    const int64_t begin = a.run_start ? a.run_start[i] : i, end = a.run_start ? a.run_start[i + 1] : i + 1;
    const int64_t source = a.source.data ? index_at(a.source, begin) : begin;
    double sum = load_real(a.given, a.precision, first_given + (source << a.given_complex));
    for (int64_t k = begin + 1; k < end; k++)
        sum += load_real(a.given, a.precision, first_given + (index_at(a.source, k) << a.given_complex));
    return sum;
}

// It has a turn for each part of a value.
LOOP(import_gather, ValueGathering) {
    const int64_t part = i & a.is_complex;
    a.value[i] = part > a.given_complex ? 0 : gathered_value(a, part, i >> a.is_complex);
}

typedef struct {
    ValueGathering all;
    int64_t given_count, nnz; // of one system
} BatchGathering;

LOOP(import_gather_batch, BatchGathering) {
    a.all.value[i] = gathered_value(a.all, i / a.nnz * a.given_count, i % a.nnz);
}

LOOP(import_find_not_finite, ValueGathering) {
    const double magnitude = a.given_complex
                                 ? magnitude_of(complex_of(load_real(a.given, a.precision, 2 * i),
                                                           load_real(a.given, a.precision, 2 * i + 1)))
                                 : fabs(load_real(a.given, a.precision, i));
    if (!(magnitude <= DBL_MAX))
        note_first(&a.faults->value, i);
}
