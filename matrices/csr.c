#include "matrices/csr.h"

#include "runtime/memory.h"

#include <stdlib.h>

bool csr_alloc_like(Csr *a, Csr shape, Error *error) {
    *a =
        (Csr){.rows = shape.rows, .columns = shape.columns, .nnz = shape.nnz, .is_complex = shape.is_complex};
    if ((a->row_start = host_alloc(error, (int64_t)a->rows + 1, sizeof *a->row_start)) &&
        (a->column = host_alloc(error, a->nnz, sizeof *a->column)) &&
        (a->value = host_alloc(error, a->nnz, precision_bytes(csr_precision(a)))))
        return true;
    csr_free(a);
    return false;
}

bool csr_alloc(Csr *a, int32_t rows, int32_t columns, int64_t nnz, Error *error) {
    return csr_alloc_like(a, (Csr){.rows = rows, .columns = columns, .nnz = nnz}, error);
}

void csr_free(Csr *a) {
    free(a->row_start);
    free(a->column);
    free(a->value);
    *a = (Csr){0};
}
