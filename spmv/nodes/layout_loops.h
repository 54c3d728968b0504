#pragma once

#include "runtime/lanes.h"
#include "spmv/nodes/format.h"

typedef struct {
    NodeTiles tiles;
    Csr matrix; // only for marking
    int lanes;
} NodeLayout;

LOOP(mark_present_entries, NodeLayout) {
    const Lane lane = lane_of(i, a.lanes);
    const int size = a.tiles.size;
    const Csr *pattern = &a.tiles.pattern;
    for (int p = 0; p < size; p++) {
        const int64_t row = lane.row * size + p, end = a.matrix.row_start[row + 1];
        const bool whole = length_of_row(&a.matrix, row) == length_of_row(pattern, lane.row) * size;
        for (int64_t k = pattern->row_start[lane.row] + lane.index; k < pattern->row_start[lane.row + 1];
             k += lane.count) {
            const int32_t leading = pattern->column[k] * size;
            unsigned bits = whole ? (1U << size) - 1 : 0;
            for (int64_t at = whole ? end : entries_from(&a.matrix, row, leading);
                 at < end && a.matrix.column[at] < leading + size; at++)
                bits |= 1U << (a.matrix.column[at] - leading);
            a.tiles.present[k * size + p] = (uint8_t)bits;
        }
    }
}

LOOP_FUNCTION int64_t first_held_block(const NodeTiles *a, int64_t node) {
    return a->one_triangle ? entries_from(&a->pattern, node, node) : a->pattern.row_start[node];
}

LOOP(count_held_blocks, NodeLayout) {
    a.tiles.held_start[i] = max64(1, a.tiles.pattern.row_start[i + 1] - first_held_block(&a.tiles, i));
}

// It has a turn more than there are tiles.
LOOP(find_first_nodes, NodeLayout) {
    const int32_t nodes = a.tiles.pattern.rows;
    a.tiles.first_node[i] =
        i < a.tiles.count ? row_holding(a.tiles.held_start, nodes, i << tile_bits(&a.tiles)) : nodes;
}

LOOP(place_block_columns, NodeLayout) {
    const Lane lane = lane_of(i, a.lanes);
    const int size = a.tiles.size;
    const int64_t first = first_held_block(&a.tiles, lane.row), end = a.tiles.pattern.row_start[lane.row + 1];
    const int64_t start = a.tiles.held_start[lane.row];
    for (int64_t k = first + lane.index; k < end; k += lane.count)
        a.tiles.columns[start + k - first] =
            (uint32_t)a.tiles.pattern.column[k] | (k + 1 == end ? ROW_END : 0);
    if (first < end || lane.index > 0)
        return;
    a.tiles.columns[start] = (a.tiles.one_triangle ? (uint32_t)lane.row : 0) | ROW_END;
    for (int e = 0; e < size * size; e++)
        store_real(a.tiles.values, a.tiles.precision, value_place(size, &a.tiles, start, e % size, e / size),
                   0);
}
