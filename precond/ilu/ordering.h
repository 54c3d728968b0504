// Elimination orders. order[k] is the row and column that comes k-th.
#pragma once

#include "precond/ilu/adjacency.h"

// An order that keeps the factors sparse. `visits` to the graph's lists, which measure the time taken, stay
// within a fixed multiple of its size.
bool minimum_degree_order(const Adjacency *graph, int32_t *order, int64_t *visits, Watch *watch);

// For elimination without pivoting, on a symmetric matrix with entries of about 1 at most: moves each row
// with a small diagonal entry behind its neighbours with large ones, whose elimination fills that entry.
bool postpone_small_diagonals(const Csr *a, int32_t *order, Watch *watch);
