// Partitions a matrix's nodes by the graph of its pattern.
#pragma once

#include "matrices/partition/row_nodes.h"

// An iteration's vector work on a row costs about as much as so many entries in a product.
enum { ROW_WORK = 4 };

static inline int64_t work_before(const Csr *a, int32_t row) {
    return a->row_start[row] + (int64_t)ROW_WORK * row;
}

// For free(): the rank of each of this rank's nodes. NULL as for partition_graph().
int32_t *partition_nodes(HostRows rows, RowNodes nodes);
