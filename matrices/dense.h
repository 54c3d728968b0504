// Dense columns on the host.
#pragma once

#include "matrices/csr.h"
#include "matrices/values.h"

typedef struct {
    int64_t rows, columns;
    double *values; // column after column
    bool is_complex;
} Dense;

static inline Complex dense_at(const Dense *d, int64_t row, int64_t column) {
    return get_value(d->values, d->is_complex, row + column * d->rows);
}

static inline void dense_set(const Dense *d, int64_t row, int64_t column, Complex value) {
    set_value(d->values, d->is_complex, row + column * d->rows, value);
}

// Uninitialised. On failure `d` is left zeroed, and freeing a zeroed Dense is harmless.
bool dense_alloc(Dense *d, int64_t rows, int64_t columns, bool is_complex, Error *error);
void dense_free(Dense *d);

bool dense_transpose(Dense *d, Error *error);

// Each allocates its result. Zeros are left out of the sparse form.
bool dense_from_csr(const Csr *a, Dense *d, Error *error);
bool dense_to_csr(const Dense *d, Csr *a, Error *error);
