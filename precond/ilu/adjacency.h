// The graph of a + a^T, without loops or repeated edges.
#pragma once

#include "precond/ilu/watch.h"

typedef struct {
    int32_t n;
    int64_t *start;     // n + 1
    int32_t *neighbour; // not sorted
} Adjacency;

// `graph` is the caller's to free, whatever the outcome.
bool adjacency_of(const Csr *a, Adjacency *graph, Watch *watch);
void adjacency_free(Adjacency *graph);
