// Matrices on the host that Jacobi does badly on. Free them with csr_free().
#pragma once

#include "precond/preconditioner.h"
#include "tests/unit/precond/amg/amg_systems.h"

// From its rows, one after the other. Zeros are not stored.
Csr hard_from_rows(int32_t n, const double *entries);

// Central differences on a square grid for a flow in circles, at this cell Peclet number.
Csr hard_whirl(int32_t size, double peclet);

// Stokes flow on a staggered grid: symmetric, with a zero block on the diagonal.
Csr hard_stokes(int32_t size);

// Random entries, among them a permutation's: nonsingular, with almost nothing on the diagonal.
Csr hard_random(int32_t n, int per_row, uint64_t seed);

// Uses up `a`, and permutes its rows and its columns apart, scaling each over so many orders of magnitude.
Csr hard_scrambled(Csr a, double orders, uint64_t seed);

// Uses up `a`, and turns each entry by a random angle of up to `most`. A symmetric matrix gets the symmetry
// of the shape, and a Hermitian one keeps its diagonal.
Csr hard_with_phases(Csr a, PreconditionerShape shape, double most);
