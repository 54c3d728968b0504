// Finds the rows that belong to one node of a mesh, and so must stay on one rank.
#pragma once

#include "matrices/halo.h"

// A rank's rows on the host. Only `halo`'s host arrays are used, and its device is a CPU.
typedef struct {
    const Csr *a;
    const Halo *halo;
} HostRows;

// A node belongs to the rank that has its first row.
typedef struct {
    int32_t count;
    int32_t *first_row; // of each, and then the rows. Those before the first end a node of an earlier rank.
} RowNodes;

// Where `size` is 0, the pattern tells. A given one holds, unless it is a mesh's from whose nodes single
// unknowns were taken out. With `whole`, no rank's rows cut a node. Free `first_row`, which is NULL on
// failure.
RowNodes find_row_nodes(HostRows rows, int size, bool whole);

// Lists a row's entries in the order of their global columns.
typedef struct {
    int64_t start, own, below; // the entries of the rank's own columns are followed by those of lower ones
} GlobalOrder;

GlobalOrder global_order_of(HostRows rows, int32_t row);

static inline int64_t entry_in_order(GlobalOrder order, int64_t k) {
    return order.start + (k < order.below               ? order.own + k
                          : k < order.below + order.own ? k - order.below
                                                        : k);
}
