#pragma once

#include "precond/amg/blocks.h"
#include "runtime/loop.h"

// Between a matrix and a list of its blocks.
typedef struct {
    BlockCsr matrix;
    const int64_t *place;
    int32_t *columns;
    double *values; // block after block
} BlockPacking;

LOOP(amg_pack_columns, BlockPacking) {
    a.columns[i] = a.matrix.csr.column[a.place[i]];
}

// The next two have a turn for each row of each block.
LOOP_FUNCTION double *row_of_listed_block(const BlockPacking a, int64_t turn) {
    const Csr *pattern = &a.matrix.csr;
    const int64_t place = a.place[turn / a.matrix.height];
    const int32_t node = row_holding(pattern->row_start, pattern->rows, place);
    return pattern->value + block_row_start(&a.matrix, node, (int)(turn % a.matrix.height)) +
           (place - pattern->row_start[node]) * a.matrix.width;
}

LOOP(amg_pack_blocks, BlockPacking) {
    const double *row = row_of_listed_block(a, i);
    for (int q = 0; q < a.matrix.width; q++)
        a.values[i * a.matrix.width + q] = row[q];
}

LOOP(amg_unpack_blocks, BlockPacking) {
    double *row = row_of_listed_block(a, i);
    for (int q = 0; q < a.matrix.width; q++)
        row[q] = a.values[i * a.matrix.width + q];
}
