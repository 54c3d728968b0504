// A batch's pattern as the resident engine's tiles for a lone block, and that block's shared memory.
#pragma once

#include "solver/engines/batch/launch.h"
#include "solver/engines/resident/launch.cuh"

// The arrays are on the device.
struct BatchTiles {
    Subdomain subdomain;
    int threads, slots;
    LaneDesc *lanes;
    TileSpan *spans;
    uint16_t *columns;
    int32_t *entries; // for each value of the tiles, its place in the pattern, or -1 for a zero
    int64_t *taken;   // counts the systems that blocks have begun
};

// The start of a block's shared memory. x, the staged rows and the tiles follow.
struct __align__(16) BatchShared {
    ResidentShared resident;
    double partial[MAX_SUMS][ResidentShared::WARPS];
    int64_t system;
};

PORTABLE int tile_entries(const BatchTiles &tiles) {
    return tiles.subdomain.sigma * tiles.threads;
}

static inline size_t batch_shared_bytes(const BatchTiles &tiles) {
    return sizeof(BatchShared) + 2 * sizeof(double) * room_for_rows(tiles.subdomain.own) +
           (sizeof(double) + sizeof(uint16_t)) * tile_entries(tiles);
}

typedef void (*BatchKernel)(BatchLaunch, BatchTiles);
BatchKernel batch_kernel();
