// Steps that finish the rows of a host CSR matrix.
#pragma once

#include "matrices/csr.h"

// Turns the length of each row i, held in row_start[i + 1], into offsets. Returns their sum.
int64_t offsets_from_lengths(int64_t *row_start, int32_t rows, int threads);

// The first row of part `part`, when the rows are cut into `parts` of nearly equal work.
int32_t balanced_row(const Csr *a, int64_t part, int64_t parts);

// Sorts each row by column and sums duplicates in the order in which they stand.
bool sort_and_merge_rows(Csr *a, int threads, Error *error);
