// The levels of aggregation multigrid, which the set-up builds and the cycle runs.
#pragma once

#include "precond/preconditioner.h"

enum { MAX_LEVELS = 24, MAX_SWEEPS = 2 };

// Sweep k is x += damping[k] W (r - A x).
typedef struct {
    int sweeps;
    double damping[MAX_SWEEPS];
} Smoother;

// Vectors are in the operators' precision.
typedef struct {
    Operator *a; // on level 0, the caller's
    Smoother smoother;
    void *weight;                         // W
    Operator *prolongation, *restriction; // from and to the next level; NULL on the last
    bool smoothed;                        // whether the prolongation is
    Operator *inverse;                    // on a last level that is small enough, in place of the smoother
    void *work[2];
    void *r, *z; // the cycle's input and output; NULL on level 0
} Level;

typedef enum {
    STAGE_EXPORT,
    STAGE_SMOOTHER,
    STAGE_STRENGTH,
    STAGE_AGGREGATION,
    STAGE_PROLONGATION,
    STAGE_AP,
    STAGE_TRANSPOSE,
    STAGE_RAP,
    STAGE_TILING,
    STAGE_INVERSE,
    STAGE_COUNT
} SetupStage;

typedef struct {
    Preconditioner base;
    double sign; // z = sign * cycle(r): -1 makes M positive where A is negative
    int count;
    Level levels[MAX_LEVELS];
    double seconds[STAGE_COUNT];
} Hierarchy;

// Fills a zeroed hierarchy. After a failure it holds what has to be freed.
bool hierarchy_build(Hierarchy *hierarchy, const PreconditionerSetup *setup);

// One V-cycle from z = 0, as Preconditioner's `apply`.
void hierarchy_cycle(Preconditioner *m, const void *r, void *z, const int *skip);
double hierarchy_cycle_bytes(const Hierarchy *hierarchy);
