#include "matrices/node_pattern.h"

#include "matrices/node_pattern_loops.h"

Csr node_pattern(Device *device, const Csr *a, const Nodes *nodes, int64_t longest_row) {
    const int32_t columns = nodes->slot ? nodes->count : a->columns / nodes->size;
    NodeMerge merge = {.matrix = *a,
                       .nodes = *nodes,
                       .longest_row = longest_row,
                       .lanes = nodes->slot ? 1 : lanes_for(device, a->rows, a->nnz)};
    const int64_t turns = (int64_t)nodes->count * merge.lanes;
    merge.length = row_lengths_alloc(device, nodes->count);
    merge.covered = device_alloc(device, nodes->count, sizeof *merge.covered);
    measure_node_rows(device, turns, merge);
    if (pattern_from_row_lengths(device, merge.length, nodes->count, columns, a->nnz, &merge.pattern))
        fill_node_rows(device, turns, merge);
    device_free(device, merge.covered);
    return merge.pattern;
}
