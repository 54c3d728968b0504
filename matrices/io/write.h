// Writes matrices and vectors so that they read back to the same bits. `path` is replaced only once the new
// file is complete; "-" is standard output, and a suffix ".gz" compresses. A suffix that names
// something else than is written gets the file refused. With writer->ranks, each gives its own rows.
#pragma once

#include "matrices/io/output/destination.h"
#include "matrices/part.h"

// As Matrix Market, coordinate general.
bool write_matrix(const char *path, const Csr *a, const Writer *writer);
bool write_matrix_part(const char *path, const CsrPart *a, const Writer *writer);

// `values` holds column after column. As a Matrix Market array, or as .npy, .txt, .csv or .tsv by the suffix.
bool write_vectors(const char *path, const double *values, int32_t rows, int32_t columns,
                   const Writer *writer);
bool write_complex_vectors(const char *path, const double *pairs, int32_t rows, int32_t columns,
                           const Writer *writer);
