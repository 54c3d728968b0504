// Appends the rows of a rank's ghosts to its own, so that the sparse products of one process serve on ranks.
#pragma once

#include "precond/amg/blocks.h"
#include "precond/amg/ghosts.h"

// The blocks that go to or come from each rank.
typedef struct {
    int64_t *start; // on the host, as in Parcels
    int64_t *place; // on the device: of each block in the pattern
} BlockList;

// How the appended rows get their values. All zeros where there are no ranks.
typedef struct {
    const Halo *halo;
    int64_t own_blocks;
    BlockList sent, received;
} GhostRows;

// Replaces the pattern `a`, whose rows and columns have these halos. Returns the wider halo that numbers its
// columns from then on, or NULL on failure. Collective.
Halo *ghost_rows_append(const Halo *rows, const Halo *columns, Csr *a, GhostRows *appended);
void ghost_rows_free(Device *device, GhostRows *appended);

// Fetches their values, once the ranks have formed their own. Collective.
void ghost_rows_fill(const GhostRows *appended, const BlockCsr *a);

// A view of `a` without them.
BlockCsr own_rows(const GhostRows *appended, const BlockCsr *a);

// A matrix whose entry (j, i) is that of the square `a`, for any of a's columns j and rows i. Without a halo
// it is `a` itself. Collective.
Csr mirror_entries(const Halo *halo, const Csr *a);
void mirror_entries_free(const Halo *halo, Csr *mirrors);
