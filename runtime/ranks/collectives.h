// What ranks do together with their devices' arrays. Through NCCL it is queued on the stream, and can be
// captured. Through MPI the host waits, and a GPU's data is staged. The rules of ranks.h hold.
#pragma once

#include "runtime/device.h"
#include "runtime/ranks/ranks.h"

BEGIN_C

// The values match cgsolve_transport.
typedef enum { TRANSPORT_AUTO, TRANSPORT_NCCL, TRANSPORT_MPI } Transport;

// Sets device->ranks, which may be NULL, and holds them until the device is closed. `device` is entered.
void device_join(Device *device, Ranks *ranks, Transport transport);

// Lets go of a hold, or of the creator's, and destroys the ranks with the last.
void ranks_release(Ranks *ranks);

static inline bool device_agree(Device *device) {
    return ranks_agree(device->ranks, &device->error);
}

// A whole exchange of items on the host, where both sides know the counts.
static inline bool exchange_known(Device *device, Parcels out, size_t item_bytes, Parcels in) {
    return ranks_start_exchange(device->ranks, &device->error, out, item_bytes, in) &&
           ranks_finish_exchange(device->ranks, &device->error);
}

// Whether the calls below may be part of a CUDA graph.
static inline bool collectives_are_queued(const Device *device) {
    return !device->ranks || device->nccl;
}

// In place, with the same bits on every rank.
void device_sum_over_ranks(Device *device, void *values, int count, Precision precision);

// The items are on the device, and the offsets on the host. A GPU that uses MPI needs pinned room for both
// sides.
typedef struct {
    Parcels out, in;
    void *staged_out, *staged_in;
    size_t item_bytes;
} Exchange;

// Work that is queued between the two overlaps with the exchange.
void device_start_exchange(Device *device, const Exchange *exchange);
void device_finish_exchange(Device *device, const Exchange *exchange);

END_C
