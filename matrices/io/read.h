// Reads matrices and vectors in every format of docs/formats.md.
#pragma once

#include "matrices/io/formats/formats.h"
#include "runtime/ranks/ranks.h"

#include <limits.h>

// With reader->vector_rows, each gives `dense` with that many rows. Without, it gives `sparse`, and `rhs`
// where the file has one. `content` is freed on failure. For a source, it must start zeroed.
bool read_source(Source *source, const Reader *reader, Content *content);

// `path` is a file or "-"; for a matrix also "gen:KIND:SIZE", and for vectors "ones" or "random". Messages
// use the path where reader->name is NULL.
bool read_path(const char *path, const Reader *reader, Content *content);

// Each makes complex values real if none has an imaginary part. Collective, where there are ranks.
void narrow_matrix(Csr *a, Ranks *ranks, Error *error);
void narrow_vectors(Dense *d, Ranks *ranks, Error *error);

// What a path stands for.

// "KIND:SIZE", or NULL.
const char *generator_named_by(const char *path);

// Refuses a complex matrix where that is not allowed.
bool check_generated(const char *path, const Reader *reader, const Csr *a);

bool names_generated_vector(const char *path);
bool generate_vector(const char *path, const Reader *reader, int64_t first, int64_t rows, Dense *vector);

// A reader with the file's path and name, which may point into `first_rank`.
Reader reader_of_file(const Reader *given, const char *path, char first_rank[PATH_MAX]);
