// The prolongation from a level's aggregates (Vanek, Mandel and Brezina). Everything is on the device.
#pragma once

#include "precond/amg/near_null.h"

// The links over which a Jacobi sweep smooths the prolongation. Each choice is sparser than the one before.
typedef enum { SMOOTH_ALL_LINKS, SMOOTH_STRONG_LINKS, SMOOTH_NO_LINKS } Smoothing;

// What stays of a level's coarsening when its values change.
typedef struct {
    Aggregates aggregates;
    Smoothing smoothing;
    uint8_t *link;    // the LinkKind of each block of A, for SMOOTH_STRONG_LINKS
    NearNull vectors; // of this level
    double *inverses; // as near_null_coarsen() gives them
    BlockCsr p, r, ap;
} Coarsening;

// The sweep's weight for a row is factor W over all links, and otherwise factor sign over its filtered sum of
// magnitudes.
typedef struct {
    double factor, sign;
    const void *weight; // W
    Precision precision;
} Damping;

// A node outside the aggregates gets an empty row. With `couplings`, one for each block of `a`, a row leaves
// out the aggregates that its node barely touches.
BlockCsr prolongation_pattern(Device *device, const BlockCsr *a, const double *couplings,
                              const Coarsening *coarsening);

// The tentative prolongation reproduces the vectors in each aggregate. One Jacobi sweep smooths it.
void prolongation_values(Device *device, const BlockCsr *a, const Coarsening *coarsening, Damping damping);

// |restriction| mass
double *restrict_mass(Device *device, const BlockCsr *restriction, const double *mass);
