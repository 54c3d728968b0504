// A vertex must know those that read it too: a boundary row, for one, reads no other.
#pragma once

#include "matrices/partition/graph.h"

// Gives every edge its reverse, in a graph without strengths. That may replace the halo.
void add_reverse_edges(WeightedGraph *graph);
