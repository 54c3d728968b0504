// Generated test matrices. Each is the same, bit for bit, for any thread count.
#pragma once

#include "matrices/csr.h"

// `name` is "KIND:SIZE". SIZE is the edge length of the grid, or the base-2 logarithm of the rows for
// "powerlaw". 0 threads means all cores. Free `a` with csr_free().
bool generate_named_matrix(const char *name, int threads, Csr *a, Error *error);

// NULL past the last.
const char *generator_name(int index);
const char *generator_description(int index);

// Seeded, uniform in [0, 1).
void generate_random_vector(double *values, int64_t count, int threads);
