#pragma once

#include "matrices/node_pattern.h"
#include "runtime/hash.h"
#include "runtime/lanes.h"

enum { TILE_NODE_SIZES = 4, SAMPLED_NODES = 256 };

PORTABLE int tile_node_size(int index) {
    return index == TILE_NODE_SIZES - 1 ? 6 : index + 2;
}

typedef struct {
    int64_t entries, blocks;
} BlockFill;

typedef struct {
    Csr matrix;
    BlockFill *fill; // for each size
    int lanes;
} FillSample;

// Whether entry k is the first of its block, in the order of the rows.
LOOP_FUNCTION bool opens_block(const Csr *a, int size, int64_t row, int64_t k) {
    const int32_t leading = a->column[k] / size * size;
    bool opens = k == a->row_start[row] || a->column[k - 1] < leading;
    for (int64_t above = row / size * size; above < row && opens; above++) {
        const int64_t at = entries_from(a, above, leading);
        opens = at == a->row_start[above + 1] || a->column[at] >= leading + size;
    }
    return opens;
}

// Its rows are each size's sampled nodes, and each row of those.
LOOP(sample_block_fill, FillSample) {
    const Lane lane = lane_of(i, a.lanes);
    const int index = (int)(lane.row % TILE_NODE_SIZES), size = tile_node_size(index);
    const int64_t sample = lane.row / TILE_NODE_SIZES % SAMPLED_NODES,
                  p = lane.row / TILE_NODE_SIZES / SAMPLED_NODES;
    if (p >= size || a.matrix.rows % size != 0 || a.matrix.columns % size != 0)
        return;
    const int64_t row = (int64_t)sampled_place((uint64_t)sample, a.matrix.rows / size) * size + p;
    const int64_t length = min64(length_of_row(&a.matrix, row), LONGEST_NODE_ROW / 8);
    double blocks = 0;
    for (int64_t k = lane.index; k < length; k += lane.count)
        blocks += opens_block(&a.matrix, size, row, a.matrix.row_start[row] + k);
    blocks = lanes_sum(lane, blocks);
    if (lane.index == 0) {
        atomic_add64(&a.fill[index].entries, length);
        atomic_add64(&a.fill[index].blocks, (int64_t)blocks);
    }
}
