// One rank's run of a matrix's rows, on the host, with the whole matrix's column numbers.
#pragma once

#include "matrices/csr.h"

typedef struct {
    Csr own;              // where the columns are wide, it has no `column` and 0 `columns`
    int64_t *wide_column; // for more than MAX_DIMENSION columns; otherwise NULL
    int64_t first_row;
    int64_t rows, columns, nnz; // of the whole matrix
} CsrPart;

static inline int64_t part_column(const CsrPart *a, int64_t entry) {
    return a->wide_column ? a->wide_column[entry] : a->own.column[entry];
}

static inline void part_set_column(const CsrPart *a, int64_t entry, int64_t column) {
    if (a->wide_column)
        a->wide_column[entry] = column;
    else
        a->own.column[entry] = (int32_t)column;
}

// Shares the arrays.
static inline CsrPart whole_as_part(Csr a) {
    return (CsrPart){
        .own = a, .wide_column = NULL, .first_row = 0, .rows = a.rows, .columns = a.columns, .nnz = a.nnz};
}

void part_free(CsrPart *a);

// Where a rank's rows begin, for `rank` up to `ranks`. The shares are nearly even, and cut no node of a usual
// size, unless the matrix would then stay on one rank.
int64_t first_row_of_rank(int64_t rows, int rank, int ranks);

// The most rows that can be shared out so.
int64_t most_rows_on(int ranks);
