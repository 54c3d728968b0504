#pragma once

#include "matrices/inspect.h"
#include "runtime/loop.h"
#include "solver/methods/state.h"

// Finds the first entry that isn't finite or, with `traits`, the first nonzero one in an empty row.
typedef struct {
    const double *vector;
    const uint8_t *traits;
    const int32_t *old_row; // or NULL
    int64_t *first;
    bool is_complex; // then i counts the parts
} BadEntrySearch;

LOOP(find_bad_entry, BadEntrySearch) {
    const int64_t row = i >> a.is_complex;
    if (a.traits ? a.traits[row] & ROW_EMPTY && a.vector[i] != 0 : !is_finite(a.vector[i]))
        atomic_min64(a.first, a.old_row ? a.old_row[row] : row);
}
