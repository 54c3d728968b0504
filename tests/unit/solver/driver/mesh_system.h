// A mesh's system in a caller's arrays, for solves that are large enough to be renumbered or halved.
#pragma once

#include "tests/unit/matrices/shuffled_mesh.h"
#include "tests/unit/solver/api/api_system.h"

typedef struct {
    Csr a;
    cgsolve_sparse input;
    cgsolve_options options;
    cgsolve_solver *solver;
    int32_t nodes;
    double *b, *x, *spare, *coordinates;
    double monitored; // the residual of the last x shown
} MeshSystem;

// With a random b, a loose tolerance, and no solver yet.
MeshSystem mesh_system(const Device *device, MeshShape shape);
void mesh_system_free(MeshSystem *s);

// Replaces the solver, if there is one.
void mesh_create_solver(MeshSystem *s);

// |b - Ax| / |b|, without the library's help.
double mesh_residual(const MeshSystem *s, const double *x);

// Fails the test unless x is right. `x0` may be NULL.
cgsolve_result mesh_check_solves(MeshSystem *s, const double *x0);

// Keeps the pattern.
void clear_row_and_column(Csr *a, int32_t row);
