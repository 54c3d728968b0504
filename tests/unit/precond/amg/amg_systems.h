// Matrices on the host that try multigrid in different ways. Free them with csr_free().
#pragma once

#include "matrices/csr.h"

// From "KIND:SIZE".
Csr amg_generated(const char *name);

// A 5-point stencil. Without `fixed_boundary` the rows sum to 0, as under Neumann conditions.
typedef struct {
    int32_t size;
    int32_t copies; // unconnected ones; 0 stands for 1
    bool fixed_boundary;
    double anisotropy;   // divides the couplings along y; 0 stands for 1
    double convection;   // upwind, along x and y
    double shift;        // added to the diagonal
    int32_t hubs;        // extra rows, each coupled to every point
    int32_t constraints; // extra rows with a zero on the diagonal, each of which pins a point
} AmgPlane;

Csr amg_plane(AmgPlane plane);

// These change a matrix and return it.
Csr amg_times(double factor, Csr a);
Csr amg_in_mixed_units(Csr a); // D A D, with D over 4 orders of magnitude
