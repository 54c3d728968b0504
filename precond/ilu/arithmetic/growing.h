// A factor on the host that is written row by row, with no size known beforehand.
#pragma once

#include "precond/ilu/arithmetic/value.h"
#include "runtime/memory.h"

// Entries of a scaled matrix are about 1. Past this they have lost all their digits.
#define RUNAWAY_GROWTH 1e16

typedef struct {
    Csr *csr;
    int64_t room;
} GrowingCsr;

static inline bool growing_begin(GrowingCsr *g, Csr *csr, const Csr *like, Error *error) {
    *g = (GrowingCsr){csr, like->nnz + like->rows};
    if (!csr_alloc_like(csr, (Csr){like->rows, like->rows, g->room, .is_complex = COMPLEX_FACTORS}, error))
        return false;
    csr->nnz = csr->row_start[0] = 0;
    return true;
}

static inline bool growing_reserve(GrowingCsr *g, int64_t more, Error *error) {
    if (g->csr->nnz + more <= g->room)
        return true;
    g->room += g->room / 2 + more;
    int32_t *column = host_resize(error, g->csr->column, g->room, sizeof *column);
    if (column)
        g->csr->column = column;
    double *value = host_resize(error, g->csr->value, g->room, sizeof(Value));
    if (value)
        g->csr->value = value;
    return column && value;
}

static inline void growing_append(GrowingCsr *g, int32_t column, Value value) {
    g->csr->column[g->csr->nnz] = column;
    values_of(g->csr)[g->csr->nnz++] = value;
}
