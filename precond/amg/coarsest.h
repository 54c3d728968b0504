// The dense inverse that ends the hierarchy.
#pragma once

#include "precond/amg/level_matrix.h"

// The host inverts this many rows in about the time that one more level would take to build.
enum { LARGEST_INVERTED = 160 };

// With rotations that is only 26 nodes. Merging a few more into four costs a bent body a third more
// iterations, and each partition renumbers the nodes, so on ranks that would strike at random.
enum { LARGEST_INVERTED_ON_RANKS = 2 * LARGEST_INVERTED };

// Inverts a small matrix, and stays finite and nonsingular where that is singular. If a->definite, the result
// is symmetric and definite with the sign a->sign, whatever the matrix. It goes to `inverse`, on the device,
// column after column.
void coarsest_inverse(Device *device, const LevelMatrix *a, double *inverse);
