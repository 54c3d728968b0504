// The levels of aggregation multigrid, which the set-up builds and the cycle runs.
#pragma once

#include "precond/amg/gathering.h"
#include "precond/amg/ghost_rows.h"
#include "precond/amg/smoother.h"
#include "precond/amg/transfer.h"

enum { MAX_LEVELS = 24 };

// What joins a rank's part of a level to the others. All zeros where the process holds the level whole.
typedef struct {
    Halo *nodes, *rows; // number the columns of A, as blocks and as plain CSR
    // The same for R. They add the foreign nodes whose rows of P reach the rank's aggregates.
    Halo *sources, *source_rows;
    // The same for the rank's own rows of P. The second is NULL above a gathered level.
    Halo *aggregates, *coarse_rows;
    Halo *reach; // numbers the columns of P and A P, which have the rows of the sources appended
    GhostRows p_rows, ap_rows;
} Border;

// Vectors are in the hierarchy's precision.
typedef struct {
    int32_t rows;          // that this process holds
    int64_t all_rows, nnz; // of the whole level
    BlockCsr blocks; // has values only during a set-up; on level 0, for 1 x 1 blocks, likewise a pattern
    Coarsening coarsening;
    Border border;
    GatheredLevel *gathering; // only on the first level that each rank holds whole

    Operator *a;
    Smoother smoother;
    void *weight;                         // W
    Operator *prolongation, *restriction; // from and to the next level; NULL on the last
    double *inverse;                      // on a last level that is small enough, in place of all those
    void *work[2];
    void *r, *z; // as the level above writes and reads them; NULL on a level 0 that is the caller's
} Level;

typedef enum {
    STAGE_EXPORT,
    STAGE_NODES,
    STAGE_SMOOTHER,
    STAGE_STRENGTH,
    STAGE_AGGREGATION,
    STAGE_PATTERNS,
    STAGE_PROLONGATION,
    STAGE_AP,
    STAGE_RAP,
    STAGE_TILING,
    STAGE_INVERSE,
    STAGE_COUNT
} SetupStage;

// Level 0 is the caller's operator where it can be. Otherwise it is a copy, with the rows in the nodes'
// slots, each times its scale and `factor`, and perhaps in single precision.
typedef struct {
    Preconditioner base;
    Precision precision, callers_precision;
    int32_t callers_rows;
    bool copies_level_0;
    Nodes nodes;
    int64_t all_nodes;
    bool lacks_unknowns;   // some node does, on some rank
    int32_t *ghost_column; // on ranks: where each of the caller's ghosts goes, to lie in whole nodes
    double *row_scales;    // may be NULL
    double factor;         // a power of two
    bool symmetric;        // as scaled
    bool like_a_laplacian;
    double sign;    // z = sign * cycle(r): -1 makes M positive where A is negative
    int width_bits; // of its vectors
    int count;
    Level levels[MAX_LEVELS];
    double seconds[STAGE_COUNT];
} Hierarchy;

// The first fills a zeroed hierarchy. The second keeps its aggregates and patterns, and redoes the numbers.
// After a failure it holds what has to be freed.
bool hierarchy_build(Hierarchy *hierarchy, const PreconditionerSetup *setup);
bool hierarchy_update(Hierarchy *hierarchy, const PreconditionerSetup *setup);
void hierarchy_release(Hierarchy *hierarchy);

// One V-cycle from z = 0, as Preconditioner's `apply`.
void hierarchy_cycle(Preconditioner *m, const void *r, void *z, const int *skip);
double hierarchy_cycle_bytes(const Hierarchy *hierarchy);

// As Preconditioner's `for_columns`. After a failure the result is fit only to be destroyed.
Preconditioner *hierarchy_for_columns(const Preconditioner *m, Operator *a);
