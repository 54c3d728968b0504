#pragma once

#include "precond/amg/blocks.h"
#include "runtime/lanes.h"

typedef struct {
    BlockCsr from;
    Csr to;
    int lanes;
} Expansion;

LOOP(amg_expand_pattern, Expansion) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t row = lane.row, node = row / a.from.height, first = a.from.csr.row_start[node];
    const int64_t start = block_row_start(&a.from, node, (int)(row % a.from.height));
    const int length = (int)length_of_row(&a.from.csr, node) * a.from.width;
    for (int k = lane.index; k < length; k += lane.count)
        a.to.column[start + k] =
            a.from.csr.column[first + k / a.from.width] * a.from.width + k % a.from.width;
    if (lane.index == 0)
        a.to.row_start[row + 1] = start + length;
    if (i == 0)
        a.to.row_start[0] = 0;
}

typedef struct {
    BlockCsr from, to;
    uint64_t *place; // a block's row in `from`, above its column
    int lanes;
} Transposing;

LOOP(amg_list_places, Transposing) {
    for (int64_t k = a.from.csr.row_start[i]; k < a.from.csr.row_start[i + 1]; k++)
        a.place[k] = (uint64_t)i << 32 | (uint32_t)a.from.csr.column[k];
}

// The places are now in the order of their columns. It has a turn more than there are places.
LOOP(amg_fill_transpose, Transposing) {
    const int64_t column = i < a.to.csr.nnz ? (int64_t)(uint32_t)a.place[i] : a.to.csr.rows;
    if (i < a.to.csr.nnz)
        a.to.csr.column[i] = (int32_t)(a.place[i] >> 32);
    for (int64_t row = i > 0 ? (uint32_t)a.place[i - 1] + 1LL : 0; row <= column; row++)
        a.to.csr.row_start[row] = i;
}

LOOP(amg_transpose_values, Transposing) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t node = lane.row, first = a.to.csr.row_start[node], length = length_of_row(&a.to.csr, node);
    const int height = a.to.height, width = a.to.width;
    for (int64_t k = lane.index; k < length; k += lane.count) {
        const int32_t other = a.to.csr.column[first + k];
        const int64_t place = entry_up_to(&a.from.csr, other, node) - a.from.csr.row_start[other];
        const double *from = a.from.csr.value + block_row_start(&a.from, other, 0) + place * height;
        const int64_t stride = length_of_row(&a.from.csr, other) * height;
        double *to = a.to.csr.value + (first * height + k) * width;
        for (int p = 0; p < height; p++)
            for (int q = 0; q < width; q++)
                to[p * length * width + q] = from[q * stride + p];
    }
}
