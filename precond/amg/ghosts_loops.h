#pragma once

#include "matrices/search.h"
#include "runtime/loop.h"

typedef struct {
    int32_t own;
    const int32_t *map;
    int32_t *numbers;
} GhostMap;

LOOP(amg_map_ghosts, GhostMap) {
    if (a.numbers[i] >= a.own)
        a.numbers[i] = a.map[a.numbers[i] - a.own];
}

// The entries in the ghosts' columns, which end their rows.
typedef struct {
    Csr matrix, border;
    int32_t own_columns;
    int64_t *length;
} BorderEntries;

LOOP(amg_measure_border, BorderEntries) {
    a.length[i] = a.matrix.row_start[i + 1] - entries_from(&a.matrix, i, a.own_columns);
}

LOOP(amg_list_border, BorderEntries) {
    for (int64_t k = 1; k <= length_of_row(&a.border, i); k++)
        a.border.column[a.border.row_start[i + 1] - k] = a.matrix.column[a.matrix.row_start[i + 1] - k];
}
