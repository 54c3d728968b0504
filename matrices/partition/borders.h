// Smooths the borders between parts, and evens out their weights.
#pragma once

#include "matrices/partition/graph.h"

// `part` has a rank for each vertex and ghost.
void smooth_borders(const WeightedGraph *graph, int rounds, int32_t *part);
