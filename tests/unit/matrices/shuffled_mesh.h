// Meshes on the host whose nodes are numbered at random. Free them with csr_free().
#pragma once

#include "matrices/csr.h"

typedef struct {
    int32_t x, y, z; // nodes along each axis
    int node_size;
    bool ragged;  // one node in 16 lacks its last unknown
    bool ordered; // not shuffled after all
    int32_t run;  // so many consecutive nodes stay together, if it divides their number; 0 for 1
    uint64_t seed;
} MeshShape;

// A node is coupled to the 14 nearest of a tetrahedral mesh, by random weights. The matrix is symmetric and
// definite, and Jacobi CG needs few iterations, though most rows sum to zero. `coordinates` is NULL or has
// room for 3 columns.
Csr shuffled_mesh(MeshShape shape, double *coordinates);
