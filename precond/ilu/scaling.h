// Scalings and permutations that make a square matrix fit for elimination.
#pragma once

#include "precond/ilu/rearrange.h"

// Multiplies the scales so that the largest magnitude in each row and column comes near 1. A symmetric matrix
// with equal scales keeps them equal, up to rounding.
bool equilibrate_scales(const Csr *a, double *row_scale, double *column_scale, Watch *watch);

// Permutes the columns so that the product of the diagonal's magnitudes is about as large as can be, and
// adjusts the scales so that no entry is much larger than the diagonal ones, which come near 1. Where `a` is
// structurally singular, some of the diagonal stays zero. `visits` gets the entries that its searches
// scanned.
bool match_large_entries(const Csr *a, Arrangement *rows, Arrangement *columns, int64_t *visits,
                         Watch *watch);
