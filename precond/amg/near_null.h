// The vectors that coarse levels must keep: those that A nearly annihilates.
#pragma once

#include "precond/amg/aggregation.h"
#include "precond/amg/nodes.h"
#include "precond/preconditioner.h"

// Where `values` is NULL they are the translations: 1 in one component of every node, on every level.
typedef struct {
    int count;
    double *values; // on the device, `count` to a slot
} NearNull;

// On the finest level: the caller's vectors, the rigid-body modes of its coordinates, or else the
// translations.
NearNull near_null_of(const Operator *a, const Nodes *nodes, const ProblemHints *hints);

// Factors the vectors in each aggregate as Q R. The R's are the next level's vectors, and `inverses` gets
// their inverses, which make the tentative prolongation Q from the vectors. Where a vector depends on those
// before it, its row of R and its column of the inverse are 0.
NearNull near_null_coarsen(Device *device, NearNull fine, int32_t nodes, int node_size,
                           const Aggregates *aggregates, double **inverses);
