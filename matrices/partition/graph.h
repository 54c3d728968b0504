// A weighted graph on the host, whose vertices are shared out among ranks. Its edges may go one way only.
//
// Throughout this folder, `host` is a CPU device. Calls are collective over its ranks, if it has any.
#pragma once

#include "matrices/halo.h"

typedef struct {
    Halo *halo; // numbers the neighbours
    int32_t vertices;
    int64_t *start; // of each vertex's edges, and then their count
    int32_t *neighbour;
    float *strength; // NULL where all are 1
    float *weight;
} WeightedGraph;

void weighted_graph_free(WeightedGraph *graph);

static inline int32_t vertices_and_ghosts(const WeightedGraph *graph) {
    return graph->halo->own + graph->halo->ghosts;
}

static inline float strength_of(const WeightedGraph *graph, int64_t edge) {
    return graph->strength ? graph->strength[edge] : 1;
}

// Adds to an edge's strength or, from a vertex to itself, to its weight.
typedef struct {
    int64_t to;   // a global number
    int32_t from; // one of the rank's own
    float amount;
} Link;

bool graph_from_links(Device *host, int32_t vertices, const Link *links, int64_t count, WeightedGraph *graph);

// Lists the items from 0 up to `count` by their keys, in a stable order. Not collective.
typedef struct {
    int64_t *start; // of each key's items, and then their count
    int32_t *item;
} Buckets;

bool sort_into_buckets(Error *error, const int32_t *key, int32_t count, int32_t keys, Buckets *buckets);
void buckets_free(Buckets *buckets);

// How strongly a vertex is tied to each label among its neighbours. Negative labels don't count, nor do any
// beyond the first MOST_TIES.
enum { MOST_TIES = 32 };

typedef struct {
    int count;
    int64_t label[MOST_TIES];
    float strength[MOST_TIES];
} Ties;

static inline void add_tie(Ties *ties, int64_t label, float strength) {
    int at = 0;
    while (at < ties->count && ties->label[at] != label)
        at++;
    if (at < ties->count) {
        ties->strength[at] += strength;
    } else if (at < MOST_TIES && label >= 0) {
        ties->label[at] = label;
        ties->strength[ties->count++] = strength;
    }
}
