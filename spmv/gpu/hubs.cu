// Hubs: the few columns that hold much of a skewed matrix.
//
// Scattered reads of x cost a cache line each, and they, not the tiles, limit such a product. Each block
// therefore keeps the hubs' x in shared memory. That changes where x is read, and no arithmetic.
#include "runtime/primitives.h"
#include "spmv/gpu/matrix.cuh"

enum {
    MOST_TABLE_BYTES = 128 * 1024,
    SAMPLE_STEP = 13,
    COUNT_BITS = 16,
    MOST_COUNT = (1 << COUNT_BITS) - 1,
    LEAST_NNZ = 1 << 23, // below it, filling the tables costs more than they save
};

// The table leaves room for the warps' staged rows, and for the cache that the other columns need.
static int table_size(const Csr5Gpu *m) {
    const int64_t size = (int64_t)precision_bytes(m->base.precision), sigma = m->tiles.sigma;
    const int64_t staging = product_threads(CODING_HUBS) * sigma * size;
    const int64_t room = (int64_t)m->base.device->gpu.shared_bytes - staging - 2048;
    return (int)min64(min64(room, MOST_TABLE_BYTES) / size, m->base.columns) & ~3;
}

static __global__ void count_sampled_columns(Csr csr, int step, int *counts) {
    const int64_t k = thread_index() * step;
    if (k < csr.nnz)
        atomicAdd(counts + csr.column[k], 1);
}

// Sorting the keys puts the busiest columns first. The counts give way to the plain codes.
static __global__ void make_sort_keys(int columns, int *counts, uint64_t *keys) {
    const int64_t column = thread_index();
    if (column >= columns)
        return;
    keys[column] = (uint64_t)column << 32 | (uint64_t)(MOST_COUNT - min(counts[column], (int)MOST_COUNT));
    counts[column] = (int)column;
}

static __global__ void name_hubs(Tiles a, const uint64_t *keys, int *codes, Census *census) {
    const int hub = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (hub >= a.hubs)
        return;
    const int column = (int)(keys[hub] >> 32);
    a.hub_columns[hub] = column;
    codes[column] = ~hub;
    atomicAdd(&census->hub_entries, (unsigned long long)(MOST_COUNT - (keys[hub] & MOST_COUNT)));
}

int *choose_hubs(Csr5Gpu *m, const Csr *a, bool forced) {
    Device *device = m->base.device;
    Tiles &tiles = m->tiles;
    const int hubs = table_size(m), step = a->nnz < LEAST_NNZ ? 1 : SAMPLE_STEP;
    if (hubs <= 0 || (!forced && (a->nnz < LEAST_NNZ || hubs < 4096)))
        return nullptr;
    const int64_t samples = divide_up(a->nnz, step);
    int *codes = (int *)device_zeroed(device, a->columns, sizeof(int));
    uint64_t *keys = (uint64_t *)device_alloc(device, a->columns, sizeof(uint64_t));
    tiles.hubs = hubs;
    tiles.hub_columns = (int *)device_alloc(device, hubs, sizeof(int));
    launch(device, count_sampled_columns, divide_up(samples, 256), 256, 0, *a, step, codes);
    launch(device, make_sort_keys, divide_up(a->columns, 256), 256, 0, a->columns, codes, keys);
    sort_by_key(device, keys, COUNT_BITS, nullptr, 0, a->columns);
    launch(device, name_hubs, divide_up(hubs, 256), 256, 0, tiles, keys, codes, m->census);
    device_free(device, keys);
    if (forced || 5 * (int64_t)read_census(m).hub_entries >= samples)
        return codes;
    device_free_each(device, codes, tiles.hub_columns);
    tiles.hubs = 0;
    tiles.hub_columns = nullptr;
    return nullptr;
}
