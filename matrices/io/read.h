// Reads matrices and vectors in every format of docs/formats.md.
#pragma once

#include "matrices/io/formats/formats.h"

// With reader->vector_rows, each gives `dense` with that many rows. Without, it gives `sparse`, and `rhs`
// where the file has one. `content` is freed on failure. For a source, it must start zeroed.
bool read_source(Source *source, const Reader *reader, Content *content);

// `path` is a file or "-"; for a matrix also "gen:KIND:SIZE", and for vectors "ones" or "random". Messages
// use the path where reader->name is NULL.
bool read_path(const char *path, const Reader *reader, Content *content);
