#pragma once

#include <math.h>

#include "matrices/entries.h"
#include "matrices/inspect.h"
#include "runtime/hash.h"

// A diagonal entry may move by so many powers of two beside the others before its row may have become, or
// ceased to be, a boundary row.
enum { DIAGONAL_DRIFT = 8 };

typedef struct {
    int64_t entry, mirror; // places among the values; -1 for a mirror image that isn't stored
    int32_t row, column;
} MirrorPair;

typedef struct {
    int32_t changed_rows, unequal_pairs;
} SampleFindings;

typedef struct {
    RowFacts rows;
    int64_t row_count, pair_count;
    int16_t *magnitude; // of each diagonal entry
    int64_t *row_start; // NULL where no diagonal entry is zero
    MirrorPair *pairs;
    SampleFindings *findings;

    Csr matrix; // while the sample is drawn
    const double *values;
    double *diagonal;
} Sampling;

// 0 for 0, and otherwise the exponent, made positive, with the value's sign.
LOOP_FUNCTION int signed_magnitude(double value) {
    return value == 0 ? 0 : (value < 0 ? -1 : 1) * (ilogb(value) + 2048);
}

LOOP(draw_value_sample, Sampling) {
    if (i < a.row_count) {
        a.diagonal[i] = entry_at(&a.matrix, i, i);
        a.magnitude[i] = (int16_t)signed_magnitude(a.diagonal[i]);
    }
    if (i >= a.pair_count)
        return;
    const int64_t first = a.matrix.nnz * i / a.pair_count,
                  stretch = a.matrix.nnz * (i + 1) / a.pair_count - first;
    const int64_t entry = first + (int64_t)((golden_steps((uint64_t)i) >> 32) % (uint64_t)stretch);
    const int32_t row = row_holding(a.matrix.row_start, a.matrix.rows, entry);
    const bool is_ghost = a.matrix.column[entry] >= a.matrix.rows; // its mirror image is on another rank
    const int32_t column = is_ghost ? row : a.matrix.column[entry];
    const MirrorPair pair = {entry, is_ghost ? entry : find_entry(&a.matrix, column, row), row, column};
    a.pairs[i] = pair;
}

LOOP_FUNCTION int diagonal_drift(const Sampling a, int64_t row) {
    const int now = signed_magnitude(a.diagonal[row]), before = a.magnitude[row];
    return before < 0 ? before - now : now - before;
}

LOOP_FUNCTION bool row_changed(const Sampling a, int64_t row) {
    if (a.magnitude[row] != 0) { // a change of sign is a drift of thousands
        const int drift = diagonal_drift(a, row), usual = diagonal_drift(a, 0);
        return drift < -1024 || drift > usual + DIAGONAL_DRIFT || drift < usual - DIAGONAL_DRIFT;
    }
    int64_t k = a.row_start[row];
    while (k < a.row_start[row + 1] && a.values[k] == 0)
        k++;
    const bool was_empty = a.rows.traits && a.rows.traits[row] & ROW_EMPTY;
    return a.diagonal[row] != 0 || was_empty != (k == a.row_start[row + 1]);
}

LOOP(check_value_sample, Sampling) {
    if (i < a.row_count && row_changed(a, i))
        atomic_add32(&a.findings->changed_rows, 1);
    if (i < a.row_count && a.rows.largest && a.rows.traits[i] & ROW_BOUNDARY)
        a.rows.largest[i] = fabs(a.diagonal[i]);
    if (i >= a.pair_count)
        return;
    const MirrorPair pair = a.pairs[i];
    const double smaller_row = fmin(fabs(a.diagonal[pair.row]), fabs(a.diagonal[pair.column]));
    if (!nearly_equal(a.values[pair.entry], pair.mirror < 0 ? 0 : a.values[pair.mirror], smaller_row))
        atomic_add32(&a.findings->unequal_pairs, 1);
}
