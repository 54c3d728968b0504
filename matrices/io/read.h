// Reads matrices and vectors in every format of docs/formats.md.
#pragma once

#include "matrices/io/formats/formats.h"

// Each fills in `content` and frees it on failure. Messages use reading->name; for a path it may be NULL.

// Gives `sparse`, and `rhs` where the file has one. `path` is a file, "-", or "gen:KIND:SIZE".
bool read_matrix(const char *path, const Reading *reading, Content *content);

// Gives `dense`, with reading->vector_rows rows. `path` is a file, "-", "ones" or "random".
bool read_vectors(const char *path, const Reading *reading, Content *content);

// Reads bytes as vectors if reading->vector_rows is set, and otherwise as a matrix.
bool read_from_memory(const void *bytes, int64_t size, const Reading *reading, Content *content);
