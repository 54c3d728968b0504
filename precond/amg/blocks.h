// Sparse matrices of small dense blocks, on a device. A block row or column is a node.
#pragma once

#include "matrices/search.h"

BEGIN_C

// `csr` has the pattern of the blocks. Its values lie as those of the matrix's own CSR would, row after row,
// so a matrix of 1 x 1 blocks is plain CSR, and any other becomes that without moving them.
typedef struct {
    Csr csr;
    int height, width;
} BlockCsr;

PORTABLE bool is_plain(const BlockCsr *a) {
    return a->height == 1 && a->width == 1;
}

PORTABLE int64_t block_value_count(const BlockCsr *a) {
    return a->csr.nnz * a->height * a->width;
}

// Where row `p` of node `node` begins among the values. Its blocks follow, `width` values each.
PORTABLE int64_t block_row_start(const BlockCsr *a, int64_t node, int p) {
    return (a->csr.row_start[node] * a->height + p * length_of_row(&a->csr, node)) * a->width;
}

// A pattern is kept between uses, without values. These give it uninitialised ones, and take them away.
bool block_values_alloc(Device *device, BlockCsr *a);
void block_values_free(Device *device, BlockCsr *a);

// The matrix as plain CSR, which shares what it can with `a`.
Csr plain_view(Device *device, const BlockCsr *a);
void plain_view_free(Device *device, const BlockCsr *a, Csr *view);

// The pattern, and then the values, of a's transpose.
BlockCsr transposed_pattern(Device *device, const BlockCsr *a);
void transpose_values(Device *device, const BlockCsr *a, const BlockCsr *transpose);

// Fills the values of `product`, whose pattern holds each row of left right whole or not at all. Every entry
// is summed in the order of the left row, so the bits are repeatable.
void multiply_values(Device *device, const BlockCsr *left, const BlockCsr *right, const BlockCsr *product);

END_C
