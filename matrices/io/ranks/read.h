// Reads as matrices/io/read.h does, and gives each rank a run of the rows.
#pragma once

#include "matrices/io/formats/formats.h"
#include "runtime/ranks/ranks.h"

// Both are collective, and give all ranks the error, the warnings and the format that one process would get.
// They leave their results zeroed on failure. `content` gets the own rows of `rhs`, and no matrix.
bool read_matrix_on_ranks(Ranks *ranks, const char *path, const Reader *reader, CsrPart *a, Content *content);

// reader->vector_rows counts the rank's own. With reader->any_length, `dense` gets rows in that proportion.
bool read_vectors_on_ranks(Ranks *ranks, const char *path, const Reader *reader, Content *content);
