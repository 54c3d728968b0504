#include <math.h>

#include "precond/ilu/heap.h"
#include "precond/ilu/ordering.h"
#include "precond/ilu/rearrange.h"
#include "precond/ilu/workspace.h"

static bool has_large_diagonal(const Csr *a, int32_t i) {
    for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
        if (a->column[at] == i)
            return fabs(a->value[at]) >= 0.01;
    return false;
}

bool postpone_small_diagonals(const Csr *a, int32_t *order, Watch *watch) {
    watch_begin(watch, "moving small pivots back", 3);
    HostWorkspace space = {.error = watch->error};
    int32_t *place = workspace_array(&space, a->rows, sizeof(int32_t)); // -1 for a small diagonal
    int32_t *moves = workspace_array(&space, a->rows, sizeof(int32_t));
    MinHeap turns = {workspace_array(&space, a->rows, sizeof(int64_t)), 0};
    if (!workspace_ok(&space))
        return workspace_release(&space);
    for (int32_t k = 0; watch_matrix(watch, a, k); k++)
        place[order[k]] = has_large_diagonal(a, order[k]) ? k : -1;
    for (int32_t k = 0; watch_matrix(watch, a, k); k++) {
        const int32_t i = order[k];
        const int64_t is_small = place[i] < 0;
        int64_t turn = k;
        for (int64_t at = a->row_start[i]; is_small && at < a->row_start[i + 1]; at++)
            turn = max64(turn, place[a->column[at]]);
        min_heap_push(&turns, turn << 32 | is_small << 31 | k);
    }
    for (int32_t k = 0; watch_rows(watch, NULL, a->rows, k); k++)
        moves[k] = (int32_t)(min_heap_pop(&turns) & INT32_MAX);
    if (watch_ok(watch))
        reorder_indices(order, moves, a->rows, watch->error);
    return workspace_release(&space);
}
