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

// For one that hasn't. The first gives a longer copy, and the second uses up `items`, which may be NULL.
void *copy_with_ghosts(const Halo *halo, const void *items, size_t item_bytes);
void *with_ghosts(const Halo *halo, void *items, size_t item_bytes);

// For an array on the device with an entry for each local number of `rows`. The own entries are negative, or
// local numbers of `numbering`. Fills those of the ghosts, and returns the wider halo that numbers them all.
Halo *fill_ghost_labels(const Halo *rows, const Halo *numbering, int32_t *labels);

// Sends local `numbers`, which are on the device and `start` as Parcels do. They arrive as global ones,
// unless they are negative.
bool exchange_numbers(const Halo *numbering, const int32_t *numbers, int64_t *start, Parcels *received);

// The halo with the ghosts of another, and `count` further global numbers. Unless `local` is NULL, it gets
// the local numbers of those, for free().
Halo *widened_halo(const Halo *halo, const int64_t *further, int64_t count, int32_t **local);

// The halo of the unknowns, for that of nodes with `size` each.
Halo *halo_of_unknowns(const Halo *nodes, int size);

// The ghosts among the `columns` of `a` that it has entries for.
Halo *halo_of_entries(const Halo *columns, const Csr *a);

// The ghosts of `rows`, and every other foreign row of `a` with an entry in one of this rank's columns.
Halo *halo_with_readers(const Halo *rows, const Halo *columns, const Csr *a);

// The rest is not collective.

// Fails unless 32 bits can number the unknowns of these nodes.
bool unknowns_fit(const Halo *nodes, int size);

// On the device: each of the numbers from `own` on becomes map[number - own].
void map_ghosts(Device *device, int32_t own, const int32_t *map, int32_t *numbers, int64_t count);

// From the local numbers of one halo to those of another, which has every ghost among them. Rows stay sorted.
void renumber_ghosts(const Halo *from, const Halo *to, int32_t *numbers, int64_t count);
void renumber_columns(const Halo *from, const Halo *to, Csr *a);
