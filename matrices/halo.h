// Which entries of a vector that is shared out among ranks each rank needs from the others: its ghosts.
//
// A rank's part of a matrix numbers its columns as the halo does: the rank's own first, and then the ghosts.
// The calls here are collective, as runtime/ranks/ranks.h describes, unless they say otherwise.
#pragma once

#include "matrices/csr.h"
#include "runtime/ranks/collectives.h"

BEGIN_C

typedef struct Halo {
    Device *device;
    int32_t own, ghosts;

    // On the host. Global numbers count through the ranks' own entries, in the order of the ranks.
    int64_t *first;        // the global number of each rank's first entry, and then the count of all
    int64_t *ghost_number; // ascending
    int64_t *ghost_start;  // of each rank's ghosts among them
    Parcels sent;          // the own entries that each rank needs, as int32_t
    int64_t
        *callers_number; // of each entry and ghost, where they have moved from the caller's ranks; or NULL

    // On the device, for halo_start().
    int32_t *sent_entries;
    Exchange exchange;
} Halo;

// Takes over `ghost_number`, even on failure, which gives NULL.
Halo *halo_create(Device *device, int32_t own, int64_t *ghost_number, int32_t ghosts);
void halo_destroy(Halo *halo); // not collective

// Global numbers on the host, of 32 or 64 bits, from `base`. All are in range.
typedef struct {
    const void *numbers;
    int64_t count, base;
    bool wide;
} GlobalColumns;

// The halo of the columns that are not among a rank's `own`. Writes each one's local number, from 0, to the
// host's `local`, which may be the numbers themselves if those have 32 bits.
Halo *halo_of_columns(Device *device, int32_t own, GlobalColumns columns, int32_t *local);

// These four are not collective. The last gives -1 for an entry that is neither the rank's own nor a ghost.
int64_t halo_global_count(const Halo *halo);
int64_t halo_global_number(const Halo *halo, int32_t local);
int64_t halo_callers_number(const Halo *halo, int32_t local); // the global one, for messages
int32_t halo_local_number(const Halo *halo, int64_t global);

// For a set-up: each fills the ghosts of an array that has an item for every local number. It is on the host,
// or on the device.
bool halo_share_on_host(const Halo *halo, void *items, size_t item_bytes);
bool halo_share(const Halo *halo, void *items, size_t item_bytes);

// For products: these allocate nothing, and work that is queued between them overlaps with the exchange. `x`
// has the own entries alone. The second returns the ghosts, which last until the next exchange.
void halo_start(Halo *halo, const void *x, Precision precision);
const void *halo_finish(Halo *halo);

END_C
