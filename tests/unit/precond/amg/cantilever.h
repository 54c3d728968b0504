// Linear elasticity on a bar of triangles or tetrahedra that is held at x = 0.
#pragma once

#include "tests/unit/solver/solve_trial.h"

typedef struct {
    int dimensions;
    int length, width; // in cells
    double jitter;     // of the nodes, in cells. Without it, many entries are exactly 0.
    bool drops_zeros;
    int rollers;     // so many nodes, spread over the bar, each lose one unknown
    double contrast; // each element is stiffer by a random share of this
} CantileverShape;

// The arrays are on the host, column after column.
typedef struct {
    Csr a;
    int dimensions, modes;
    int32_t nodes;
    int32_t *slot; // of each row: its node times the dimensions, plus its component
    double *coordinates, *rigid_body_modes;
} Cantilever;

Cantilever cantilever_make(CantileverShape shape);
void cantilever_free(Cantilever *bar);

// Multigrid and the method, on the device's first engine.
cgsolve_options amg_options(const Device *device, cgsolve_method method);
cgsolve_options with_coordinates(cgsolve_options options, const Cantilever *bar);
cgsolve_options with_near_null(cgsolve_options options, const double *vectors, int count);

// Solves with a new solver, and fails the test unless it converges. Returns the iterations.
int iterations_of(SolveTrial *trial, cgsolve_options options);

// A trial that has taken the bar's matrix over.
SolveTrial cantilever_trial(Cantilever *bar);

// For a test with a large matrix or many iterations, which would take the emulator too long.
void skip_if_emulated(const Device *device);
