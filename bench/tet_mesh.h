// A bar with three holes, as tetrahedra on a jittered lattice. docs/benchmarks.md describes it.
#pragma once

#include "runtime/error.h"

enum { TET_CORNERS = 4, TET_EDGES = 6, LARGEST_TET_MESH = 200 };

// The corners between which a quadratic element's last six nodes lie.
extern const int tet_edges[TET_EDGES][2];

typedef struct {
    int32_t nodes;
    int64_t elements;
    int element_nodes; // 4 or 10
    int32_t *node;     // element after element
    double (*position)[3];
} TetMesh;

// The bar is 6 x 2 x 1 times `size` cubes, with a corner at the origin. Free it even after a failure.
bool make_tet_mesh(int size, bool quadratic, TetMesh *mesh, Error *error);
void free_tet_mesh(TetMesh *mesh);
