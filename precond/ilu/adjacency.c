#include "precond/ilu/adjacency.h"

#include <stdlib.h>

#include "runtime/memory.h"

// Lists each entry under its row and under its column. Filling from the ends leaves `start` at the
// beginnings.
static void list_entries(const Csr *a, Adjacency *graph, Watch *watch) {
    for (int32_t i = 0; watch_matrix(watch, a, i); i++)
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            graph->start[a->column[at]]++;
    int64_t end = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        end += graph->start[i] + a->row_start[i + 1] - a->row_start[i];
        graph->start[i] = end;
    }
    graph->start[a->rows] = end;
    for (int32_t i = 0; watch_matrix(watch, a, i); i++) {
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            graph->neighbour[--graph->start[i]] = a->column[at];
            graph->neighbour[--graph->start[a->column[at]]] = i;
        }
    }
}

static void remove_repeats(Adjacency *graph, int32_t *listed_by, Watch *watch) {
    int64_t kept = 0;
    for (int32_t i = 0; watch_rows(watch, graph->start, graph->n, i); i++) {
        const int64_t begin = graph->start[i];
        graph->start[i] = kept;
        listed_by[i] = i + 1;
        for (int64_t at = begin; at < graph->start[i + 1]; at++) {
            const int32_t j = graph->neighbour[at];
            graph->neighbour[kept] = j;
            kept += listed_by[j] != i + 1;
            listed_by[j] = i + 1;
        }
    }
    graph->start[graph->n] = kept;
}

bool adjacency_of(const Csr *a, Adjacency *graph, Watch *watch) {
    watch_begin(watch, "building the graph", 3);
    *graph = (Adjacency){.n = a->rows,
                         .start = host_zeroed(watch->error, (int64_t)a->rows + 1, sizeof(int64_t)),
                         .neighbour = host_alloc(watch->error, 2 * a->nnz, sizeof(int32_t))};
    int32_t *listed_by = host_zeroed(watch->error, a->rows, sizeof *listed_by);
    if (watch_ok(watch)) {
        list_entries(a, graph, watch);
        remove_repeats(graph, listed_by, watch);
    }
    free(listed_by);
    return watch_ok(watch);
}

void adjacency_free(Adjacency *graph) {
    free(graph->start);
    free(graph->neighbour);
    *graph = (Adjacency){0};
}
