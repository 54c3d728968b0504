// Contracts clusters of vertices, which may span ranks, into the vertices of a smaller graph.
#pragma once

#include "matrices/partition/graph.h"

typedef struct {
    WeightedGraph graph;
    Halo *clusters;      // numbers those that the finer graph's vertices and ghosts are in
    int32_t *cluster_of; // each of them
} CoarseGraph;

// A cluster has about as many vertices as one has neighbours, or fewer where that leaves under `wanted` of
// them. Each `salt` gives other clusters. On failure `coarse` is zeroed.
bool coarsen(const WeightedGraph *fine, int64_t wanted, uint64_t salt, CoarseGraph *coarse);
void coarse_graph_free(CoarseGraph *coarse);

// For free(): the value of its cluster for each of the finer graph's vertices and ghosts.
int32_t *project_to_finer(const CoarseGraph *coarse, const WeightedGraph *fine, const int32_t *values);
