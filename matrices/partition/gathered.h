// Partitions a graph that is small enough for every rank to hold.
#pragma once

#include "matrices/partition/graph.h"

// For free(): the rank of each vertex and ghost. NULL on failure.
int32_t *partition_gathered(const WeightedGraph *graph);
