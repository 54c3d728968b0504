// What the set-up does with the halo of a level that is shared out among ranks. A NULL halo stands for a
// level that this process holds whole, or for a failure, and then there is nothing to do. The calls are
// collective.
#pragma once

#include "matrices/halo.h"

static inline int64_t sum_over_ranks(const Halo *halo, int64_t value) {
    return halo ? ranks_sum(halo->device->ranks, &halo->device->error, value) : value;
}

static inline int64_t most_over_ranks(const Halo *halo, int64_t value) {
    return halo ? ranks_most(halo->device->ranks, &halo->device->error, value) : value;
}

static inline bool on_every_rank(const Halo *halo, bool holds) {
    return !most_over_ranks(halo, !holds);
}

// For an array on the device that has room for them.
static inline void fill_ghosts(const Halo *halo, void *items, size_t item_bytes) {
    if (halo)
        halo_share(halo, items, item_bytes);
}

// For one that hasn't, and is used up.
void *with_ghosts(const Halo *halo, void *items, size_t item_bytes);

// The halo of the unknowns, for that of nodes with `size` each.
Halo *halo_of_unknowns(const Halo *nodes, int size);

// Which node each of a matrix's columns belongs to.
typedef struct {
    int32_t own;         // nodes
    int size;            // slots of each
    const int64_t *slot; // on the host, and counted over all ranks; NULL where the columns are the nodes
} ColumnNodes;

// The foreign nodes that the rows of a square matrix name, and those whose rows name this rank's. With both,
// a rank sees every row of the prolongation that reaches its aggregates.
Halo *mutual_halo(const Halo *columns, const Csr *a, ColumnNodes nodes);

// The rest is not collective.

// Fails unless 32 bits can number the unknowns of these nodes.
bool unknowns_fit(const Halo *nodes, int size);

// On the device: each of the numbers from `own` on becomes map[number - own].
void map_ghosts(Device *device, int32_t own, const int32_t *map, int32_t *numbers, int64_t count);

// From the local numbers of one halo to those of another, which has every ghost among them. Rows stay sorted.
void renumber_ghosts(const Halo *from, const Halo *to, int32_t *numbers, int64_t count);
void renumber_columns(const Halo *from, const Halo *to, Csr *a);
