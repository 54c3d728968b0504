#pragma once

#include "matrices/node_pattern.h"
#include "runtime/lanes.h"

typedef struct {
    Csr matrix, pattern;
    Nodes nodes;
    int64_t longest_row, *length;
    uint8_t *covered; // the node's first row has whole blocks, and the others repeat its columns
    int lanes;
} NodeMerge;

LOOP_FUNCTION bool first_row_covers(const NodeMerge a, Lane lane) {
    const int size = a.nodes.size;
    const int64_t first = lane.row * size, length = length_of_row(&a.matrix, first);
    const int32_t *column = a.matrix.column + a.matrix.row_start[first];
    int differs = length % size != 0;
    for (int p = 1; p < size; p++)
        differs |= length_of_row(&a.matrix, first + p) != length;
    for (int64_t k = (int64_t)lane.index * size; k < length && !differs; k += (int64_t)lane.count * size) {
        const int32_t leading = column[k] / size * size;
        for (int p = 0; p < size; p++) // columns increase, so a block's two ends tell
            differs |= (column[p * length + k] != leading) |
                       (column[p * length + k + size - 1] != leading + size - 1);
    }
    return !lanes_max(lane, differs);
}

// A row that is too long counts as more blocks than any pattern may have.
LOOP(measure_node_rows, NodeMerge) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t node = lane.row, first = first_row_of_node(a.nodes, node);
    const int64_t entries =
        a.matrix.row_start[first_row_of_node(a.nodes, node + 1)] - a.matrix.row_start[first];
    const bool too_long = entries / a.nodes.size > a.longest_row;
    const bool covered = !too_long && !a.nodes.slot && first_row_covers(a, lane);
    if (lane.index > 0)
        return;
    a.covered[node] = covered;
    a.length[node] = too_long  ? a.matrix.nnz + 1
                     : covered ? length_of_row(&a.matrix, first) / a.nodes.size
                               : merge_node_columns(&a.matrix, a.nodes, node, NULL);
}

LOOP(fill_node_rows, NodeMerge) {
    const Lane lane = lane_of(i, a.lanes);
    const int size = a.nodes.size;
    int32_t *to = a.pattern.column + a.pattern.row_start[lane.row];
    if (a.covered[lane.row]) {
        const int32_t *from = a.matrix.column + a.matrix.row_start[lane.row * size];
        for (int64_t k = lane.index; k < length_of_row(&a.pattern, lane.row); k += lane.count)
            to[k] = from[k * size] / size;
    } else if (lane.index == 0) {
        merge_node_columns(&a.matrix, a.nodes, lane.row, to);
    }
}
