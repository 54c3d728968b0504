// Cuts a small graph in two. One process holds it all, and its edges go both ways.
#pragma once

#include "matrices/partition/graph.h"

// For free(): each vertex's side, 0 or 1, where side 0 has `share` of the weight. NULL on failure.
int32_t *bisect(const WeightedGraph *graph, double share);
