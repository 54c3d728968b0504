// The shape of the complete factor L of a matrix with a symmetric pattern, found without forming it.
#pragma once

#include "precond/ilu/adjacency.h"

// By column of L.
typedef struct {
    int32_t n;
    int32_t *parent;    // the row of its first entry below the diagonal, or -1
    int32_t *count;     // its entries, with the diagonal one
    int32_t *ancestors; // how many it has
    int64_t entries;    // of L
    double work;        // multiplications for L D L^T; L U takes twice as many
} EliminationTree;

// For elimination in `order`, which it changes to a postorder of the tree: that has the same fill. It takes
// time near the graph's size. `tree` is the caller's to free, whatever the outcome.
bool elimination_tree_of(const Adjacency *graph, int32_t *order, EliminationTree *tree, Watch *watch);
void elimination_tree_free(EliminationTree *tree);
