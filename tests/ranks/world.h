// Unit tests that every rank of an MPI job runs. A failed check on any rank ends the job.
#pragma once

#include "matrices/halo.h"
#include "tests/unit/test.h"

// All the ranks, even if there is only one.
Ranks *world(void);

// The device has joined them.
#define TEST_ON_RANKS(name)                                                                                  \
    static void on_ranks_##name(Device *device);                                                             \
    TEST_ON_DEVICES(name) {                                                                                  \
        device_join(device, world(), TRANSPORT_AUTO);                                                        \
        on_ranks_##name(device);                                                                             \
    }                                                                                                        \
    static void on_ranks_##name(Device *device)

// UNEVEN_SHARES grow with the rank, and leave rank 1 with no rows.
typedef enum { EVEN_SHARES, UNEVEN_SHARES, SHARINGS } Sharing;

typedef struct {
    int32_t first, count;
} Share;

// This rank's, in whole nodes.
Share share_of(int32_t rows, int node_size, Sharing sharing);

// Its rows of a matrix on the host, with their global columns. For csr_free().
Csr rows_of(const Csr *whole, Share share);

// The same on the device, with sorted local columns, of which `columns` are its own. Returns their halo.
Halo *upload_share(Device *device, const Csr *whole, Share rows, Share columns, Csr *part);

// For free(): the ranks' shares of a vector on the host, joined.
double *whole_vector(const double *share, int32_t count);
