// Writes matrices and vectors so that they read back to the same bits. `path` is replaced only once the new
// file is complete; "-" is standard output, and a suffix ".gz" compresses. 0 threads means all cores.
#pragma once

#include "matrices/csr.h"

// As Matrix Market, coordinate real general.
bool write_matrix(const char *path, const Csr *a, int threads, Error *error);

// `values` holds column after column. As a Matrix Market array, or as .npy, .txt or .csv by the suffix.
bool write_vectors(const char *path, const double *values, int32_t rows, int32_t columns, int threads,
                   Error *error);
