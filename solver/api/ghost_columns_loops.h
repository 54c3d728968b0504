#pragma once

#include "matrices/search.h"
#include "runtime/loop.h"
#include "solver/api/ghost_columns.h"

typedef struct {
    Csr matrix; // without columns, only values turn
    int32_t low_ghosts, own;
    int32_t *turns_before; // for each row, and one more
    RowTurn *turns;
} GhostTurning;

LOOP(mark_turning_rows, GhostTurning) {
    a.turns_before[i] = i < a.matrix.rows && entries_from(&a.matrix, i, a.low_ghosts) > a.matrix.row_start[i];
}

LOOP(list_turning_rows, GhostTurning) {
    if (a.turns_before[i + 1] == a.turns_before[i])
        return;
    const int64_t start = a.matrix.row_start[i], own = entries_from(&a.matrix, i, a.low_ghosts);
    const RowTurn turn = {start, (int32_t)(own - start),
                          (int32_t)(entries_from(&a.matrix, i, (int64_t)a.low_ghosts + a.own) - own)};
    a.turns[a.turns_before[i]] = turn;
}

LOOP_FUNCTION void reverse_entries(const Csr *a, int64_t first, int64_t count) {
    for (int64_t last = first + count - 1; first < last; first++, last--) {
        const Complex value = csr_value(a, first);
        store_scalar(a->value, csr_precision(a), first, csr_value(a, last));
        store_scalar(a->value, csr_precision(a), last, value);
        if (a->column) {
            const int32_t column = a->column[first];
            a->column[first] = a->column[last];
            a->column[last] = column;
        }
    }
}

LOOP(turn_rows, GhostTurning) {
    const RowTurn turn = a.turns[i];
    reverse_entries(&a.matrix, turn.start, turn.ghosts);
    reverse_entries(&a.matrix, turn.start + turn.ghosts, turn.own);
    reverse_entries(&a.matrix, turn.start, (int64_t)turn.ghosts + turn.own);
}

LOOP(number_own_columns_first, GhostTurning) {
    const int32_t column = a.matrix.column[i];
    if (column < a.low_ghosts + a.own)
        a.matrix.column[i] = column < a.low_ghosts ? column + a.own : column - a.low_ghosts;
}
