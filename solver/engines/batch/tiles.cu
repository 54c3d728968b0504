// Decides whether a batch's pattern fits a block, and launches the kernel.
#include "solver/engines/batch/tiles.cuh"

#include <stdlib.h>

#include "runtime/memory.h"

// The tiles can't skip an empty row, so each gets a zero. Returns each entry's place in `a`, or -1.
static int32_t *fill_empty_rows(const Csr *a, Csr *filled, Error *error) {
    int32_t *origin = (int32_t *)host_alloc(error, a->nnz + a->rows, sizeof *origin);
    if (!origin || !csr_alloc(filled, a->rows, a->rows, a->nnz + a->rows, error))
        return origin;
    int64_t count = filled->row_start[0] = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
            filled->column[count] = a->column[k];
            origin[count++] = (int32_t)k;
        }
        if (count == filled->row_start[row]) {
            filled->column[count] = row;
            origin[count++] = -1;
        }
        filled->row_start[row + 1] = count;
    }
    filled->nnz = count;
    return origin;
}

// In the order of Worker::pair_at(), so that a block fills its tiles side by side.
static int32_t *upload_entries(Device *device, const BatchTiles &tiles, const int32_t *origin) {
    const int sigma = tiles.subdomain.sigma;
    int32_t *entries = (int32_t *)host_alloc(&device->error, tile_entries(tiles), sizeof *entries);
    for (int k = 0; entries && k < tile_entries(tiles); k++) {
        const int thread = k / sigma, lane = thread % WARP, i = k % sigma;
        entries[(thread - lane) * sigma + (i / 2 * WARP + lane) * 2 + i % 2] =
            k < tiles.subdomain.entries ? origin[k] : -1;
    }
    int32_t *uploaded = (int32_t *)device_uploaded(device, entries, tile_entries(tiles), sizeof *entries);
    free(entries);
    return uploaded;
}

// Leaves no slots where the tiles don't fit.
static void upload_tiles(Device *device, BatchTiles *tiles, const Partition &partition,
                         const int32_t *origin) {
    tiles->subdomain = partition.subdomains[0];
    tiles->threads = partition.threads;
    if (batch_shared_bytes(*tiles) > device->gpu.shared_bytes)
        return;
    tiles->lanes = (LaneDesc *)device_uploaded(device, partition.lanes, tiles->threads, sizeof(LaneDesc));
    tiles->spans =
        (TileSpan *)device_uploaded(device, partition.spans, tiles->subdomain.own, sizeof(TileSpan));
    tiles->columns =
        (uint16_t *)device_uploaded(device, partition.columns, tile_entries(*tiles), sizeof(uint16_t));
    tiles->entries = upload_entries(device, *tiles, origin);
    tiles->taken = (int64_t *)device_alloc(device, 1, sizeof(int64_t));
    allow_all_shared_memory(device, batch_kernel());
    int blocks = 0;
    if (CUDA_CALL(device, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                              &blocks, batch_kernel(), tiles->threads, batch_shared_bytes(*tiles))))
        tiles->slots = blocks * device->gpu.multiprocessors;
}

BatchTiles *batch_tiles_create(Device *device, const Csr *pattern) {
    Error *error = &device->error;
    BatchTiles *tiles = (BatchTiles *)host_zeroed(error, 1, sizeof *tiles);
    Csr filled = {};
    Partition partition = {};
    int32_t *origin = fill_empty_rows(pattern, &filled, error);
    if (device_ok(device) && partition_create(&partition, &filled, 1, error))
        upload_tiles(device, tiles, partition, origin);
    partition_free(&partition);
    csr_free(&filled);
    free(origin);
    if (device_ok(device) && tiles->slots > 0)
        return tiles;
    batch_tiles_destroy(device, tiles);
    return nullptr;
}

void batch_tiles_destroy(Device *device, BatchTiles *tiles) {
    if (tiles)
        device_free_each(device, tiles->lanes, tiles->spans, tiles->columns, tiles->entries, tiles->taken);
    free(tiles);
}

int batch_gpu_slots(const BatchTiles *tiles) {
    return tiles->slots;
}

void batch_run_on_gpu(Device *device, const BatchTiles *tiles, const BatchLaunch *arguments, int slots) {
    device_fill(device, tiles->taken, 0, sizeof *tiles->taken);
    launch(device, batch_kernel(), slots, tiles->threads, batch_shared_bytes(*tiles), *arguments, *tiles);
}
