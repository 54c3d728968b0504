// Generated test matrices. Each is the same, bit for bit, for any count of threads and ranks.
#pragma once

#include "matrices/part.h"

BEGIN_C

// `name` is "KIND:SIZE". SIZE is the edge length of the grid, or the base-2 logarithm of the rows for
// "powerlaw". 0 threads means all cores. Free `a` with csr_free().
bool generate_named_matrix(const char *name, int threads, Csr *a, Error *error);

// One rank's share of the same, with `nnz` left for the ranks to sum. Free it with part_free().
bool generate_named_rows(const char *name, int rank, int ranks, int threads, CsrPart *a, Error *error);

// NULL past the last.
const char *generator_name(int index);
const char *generator_description(int index);

// Seeded, uniform in [0, 1).
void generate_random_rows(double *values, int64_t first, int64_t count, int threads);

static inline void generate_random_vector(double *values, int64_t count, int threads) {
    generate_random_rows(values, 0, count, threads);
}

END_C
