#pragma once

#include "matrices/csr.h"
#include "runtime/loop.h"
#include "solver/methods/state.h"

typedef enum { ROW_HAS_VALUES, ROW_OF_ZEROS, ROW_WITHOUT_ENTRIES } RowEmptiness;

typedef struct {
    Csr matrix;
    uint8_t *emptiness;
} EmptyRowMarks;

LOOP(mark_empty_rows, EmptyRowMarks) {
    const int64_t begin = a.matrix.row_start[i], end = a.matrix.row_start[i + 1];
    int64_t k = begin;
    while (k < end && a.matrix.value[k] == 0)
        k++;
    a.emptiness[i] = begin == end ? ROW_WITHOUT_ENTRIES : k == end ? ROW_OF_ZEROS : ROW_HAS_VALUES;
}

// Finds the first entry that isn't finite or, with `emptiness`, the first nonzero one in an empty row.
typedef struct {
    const double *vector;
    const uint8_t *emptiness;
    RowEmptiness least;
    int64_t *first;
} BadEntrySearch;

LOOP(find_bad_entry, BadEntrySearch) {
    if (a.emptiness ? a.emptiness[i] >= a.least && a.vector[i] != 0 : !is_finite(a.vector[i]))
        atomic_min64(a.first, i);
}
