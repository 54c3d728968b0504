// Cuts a graph into a part for each rank, of equal weight and with few edges between them.
#pragma once

#include "matrices/partition/graph.h"

// For free(): the rank of each vertex and ghost. NULL on failure, and on all ranks for a graph that has no
// small cuts.
int32_t *partition_graph(const WeightedGraph *graph);
