#include "matrices/dense.h"

#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

bool dense_alloc(Dense *d, int64_t rows, int64_t columns, bool is_complex, Error *error) {
    double *values = host_alloc(error, rows * columns, value_bytes(is_complex));
    *d = values ? (Dense){rows, columns, values, is_complex} : (Dense){0};
    return values != NULL;
}

void dense_free(Dense *d) {
    free(d->values);
    *d = (Dense){0};
}

bool dense_transpose(Dense *d, Error *error) {
    Dense turned = {d->columns, d->rows, d->values, d->is_complex};
    if (d->rows > 1 && d->columns > 1) {
        if (!dense_alloc(&turned, turned.rows, turned.columns, d->is_complex, error))
            return false;
        for (int64_t j = 0; j < d->columns; j++)
            for (int64_t i = 0; i < d->rows; i++)
                dense_set(&turned, j, i, dense_at(d, i, j));
        free(d->values);
    }
    *d = turned;
    return true;
}

bool dense_from_csr(const Csr *a, Dense *d, Error *error) {
    if (!dense_alloc(d, a->rows, a->columns, a->is_complex, error))
        return false;
    memset(d->values, 0, (size_t)(d->rows * d->columns) * value_bytes(d->is_complex));
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++)
            dense_set(d, i, a->column[k], csr_value(a, k));
    return true;
}

bool dense_to_csr(const Dense *d, Csr *a, Error *error) {
    int64_t nnz = 0;
    for (int64_t k = 0; k < d->rows * d->columns; k++)
        nnz += get_value(d->values, d->is_complex, k) != 0;
    if (!csr_alloc_like(a, (Csr){(int32_t)d->rows, (int32_t)d->columns, nnz, .is_complex = d->is_complex},
                        error))
        return false;
    int64_t to = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        a->row_start[i] = to;
        for (int32_t j = 0; j < a->columns; j++) {
            const Complex value = dense_at(d, i, j);
            if (value != 0) {
                a->column[to] = j;
                set_value(a->value, a->is_complex, to++, value);
            }
        }
    }
    a->row_start[a->rows] = to;
    return true;
}
