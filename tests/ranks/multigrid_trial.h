// Multigrid on one rank's rows of a matrix that every rank has on the host, or on all of them in one process.
#pragma once

#include "precond/preconditioner.h"
#include "tests/ranks/world.h"

// The arrays are of the whole matrix, column after column, and may be NULL.
typedef struct {
    const Csr *a;
    PreconditionerShape shape;
    Precision precision;
    int block_size;
    const double *coordinates; // of nodes with as many unknowns as `dimensions`
    int dimensions;
    const double *near_null;
    int near_null_count;
} MultigridProblem;

typedef struct {
    Device *device;
    Share share;
    Halo *halo;
    CsrFacts facts;
    PreconditionerSetup setup;
    Preconditioner *m;
} MultigridTrial;

// On a device that has joined no ranks, `share` must be all the rows. The first leaves `m` to the caller.
void trial_prepare(MultigridTrial *trial, Device *device, MultigridProblem problem, Share share);
void trial_open(MultigridTrial *trial, Device *device, MultigridProblem problem, Share share);
void trial_close(MultigridTrial *trial);

// To the values of `a`, which has the same pattern.
void trial_update(MultigridTrial *trial, const Csr *a);

// The vectors are the rank's shares, on the host. The first is for free().
double *trial_random_vector(const MultigridTrial *trial, uint64_t seed);
void trial_apply(const MultigridTrial *trial, const double *r, double *z);
double trial_dot(const MultigridTrial *trial, const double *x, const double *y);

// The cycles that reduce the residual by 1e-8: in CG or, for SHAPE_ANY, in the generalised conjugate residual
// method. A NULL `b` is random.
int trial_iterations(const MultigridTrial *trial, const double *b);

// The same for a new trial, on the ranks or in this process alone.
int iterations_on_ranks(Device *device, MultigridProblem problem, Share share);
int iterations_alone(MultigridProblem problem);
