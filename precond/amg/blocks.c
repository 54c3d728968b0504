#include "precond/amg/blocks.h"

#include "precond/amg/blocks_loops.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"

bool block_values_alloc(Device *device, BlockCsr *a) {
    a->csr.value = device_alloc(device, block_value_count(a) + CSR_PADDING, sizeof *a->csr.value);
    return device_ok(device);
}

void block_values_free(Device *device, BlockCsr *a) {
    device_free(device, a->csr.value);
    a->csr.value = NULL;
}

Csr plain_view(Device *device, const BlockCsr *a) {
    if (is_plain(a))
        return a->csr;
    Csr view = {.rows = a->csr.rows * a->height,
                .columns = a->csr.columns * a->width,
                .nnz = block_value_count(a),
                .value = a->csr.value};
    view.row_start = device_alloc(device, (int64_t)view.rows + 1, sizeof *view.row_start);
    view.column = device_alloc(device, view.nnz + CSR_PADDING, sizeof *view.column);
    const int lanes = lanes_for(device, view.rows, view.nnz);
    amg_expand_pattern(device, (int64_t)view.rows * lanes, (Expansion){*a, view, lanes});
    return view;
}

void plain_view_free(Device *device, const BlockCsr *a, Csr *view) {
    if (!is_plain(a))
        device_free_each(device, view->row_start, view->column);
    *view = (Csr){0};
}

BlockCsr transposed_pattern(Device *device, const BlockCsr *a) {
    const Csr *from = &a->csr;
    Transposing job = {
        .from = *a,
        .to = {{.rows = from->columns, .columns = from->rows, .nnz = from->nnz}, a->width, a->height}};
    job.place = device_alloc(device, from->nnz, sizeof *job.place);
    amg_list_places(device, from->rows, job);
    sort_by_key(device, job.place, key_bits_for(from->columns), NULL, 0, from->nnz);
    job.to.csr.row_start = device_alloc(device, (int64_t)from->columns + 1, sizeof *from->row_start);
    job.to.csr.column = device_alloc(device, from->nnz + CSR_PADDING, sizeof *from->column);
    amg_fill_transpose(device, from->nnz + 1, job);
    device_free(device, job.place);
    return job.to;
}

void transpose_values(Device *device, const BlockCsr *a, const BlockCsr *transpose) {
    const int lanes = lanes_for(device, transpose->csr.rows, block_value_count(transpose));
    amg_transpose_values(device, (int64_t)transpose->csr.rows * lanes,
                         (Transposing){*a, *transpose, NULL, lanes});
}
