// Finite-element systems on the mesh of tet_mesh.h. Each is the same, bit for bit, for any thread count.
#pragma once

#include "matrices/csr.h"

// The nodes at x = 0 are held, and have no rows.
typedef struct {
    Csr a;
    double *b;
    int32_t nodes;
    double *coordinates; // all x, then all y, then all z
} FemSystem;

bool names_fem_system(const char *name);

// `name` is "fem-poisson-p1:SIZE", or has "elasticity" or "p2" instead. The caller frees the arrays, even
// after a failure.
bool make_fem_system(const char *name, int threads, FemSystem *system, Error *error);
