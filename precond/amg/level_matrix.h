// One level's matrix, as the set-up sees it.
#pragma once

#include "matrices/search.h"

typedef struct {
    Csr csr;
    // For each row, the sum of the magnitudes on level 0 that went into it. Cancellation can leave a coarse
    // entry far smaller, and one below rounding * mass is noise.
    double *mass;
    // Only for the couplings between nodes, and otherwise NULL: the most that any of a node's rows is coupled
    // to other nodes, over its diagonal.
    double *coupled_share;
    double rounding;
    double sign;             // of most of the diagonal on level 0
    bool definite;           // the method needs a symmetric, definite preconditioner
    const struct Halo *halo; // of the columns, where these are one rank's rows
} LevelMatrix;

// The diagonal entry, or 0 where it is noise.
PORTABLE double trusted_diagonal(const LevelMatrix a, int64_t row) {
    const double diagonal = entry_at(&a.csr, row, row);
    const double noise = a.rounding * a.mass[row];
    return diagonal > noise || diagonal < -noise ? diagonal : 0;
}
