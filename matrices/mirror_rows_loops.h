#pragma once

#include "matrices/search.h"
#include "runtime/loop.h"

typedef struct {
    int64_t row; // local on the device, and global on its way
    int64_t column;
    double value[2]; // by parts
} GhostEntry;

typedef struct {
    Csr matrix;
    int64_t *start; // of each row's entries in the list, and one more
    GhostEntry *entries;
} GhostEntryListing;

LOOP(count_ghost_column_entries, GhostEntryListing) {
    a.start[i] = a.matrix.row_start[i + 1] - entries_from(&a.matrix, i, a.matrix.rows);
}

LOOP(list_ghost_column_entries, GhostEntryListing) {
    for (int64_t at = a.start[i + 1] - 1, k = a.matrix.row_start[i + 1] - 1; at >= a.start[i]; at--, k--) {
        const Complex value = csr_value(&a.matrix, k);
        const GhostEntry entry = {i, a.matrix.column[k], {real_part(value), imaginary_part(value)}};
        a.entries[at] = entry;
    }
}
