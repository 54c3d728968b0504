// A CSR5 operator on the GPU, for the files that implement it.
#pragma once

#include <math.h>

#include "runtime/overlap.cuh"
#include "spmv/gpu/tiles.cuh"
#include "spmv/power_of_two.h"

enum { NARROW_CODINGS = CODING_HUBS - CODING_WINDOWS };

// What storing the values finds.
struct ValueCensus {
    unsigned long long largest_bits; // of the largest magnitude
    unsigned long long inexact;      // some value is no float
};

// What kernels count for the host.
struct Census {
    int usual_row, empty_rows, misfits, most_rows;
    unsigned long long sampled_inexact;
    int sampled_fit[NARROW_CODINGS]; // tiles that fit each narrow coding, from CODING_WINDOWS on
    unsigned long long diagonal_entries, hub_entries;
    ValueCensus values[2]; // used in turn, so that each store can clear the next one's
};

// How a product is spread. A warp takes `run` consecutive tiles, and a block the runs of its warps.
struct Spread {
    int blocks, threads, run;
    int staged_rows;  // the most rows that end in one tile
    int *first_block; // for each block, the one in which its first row begins
    Slot *carries;    // for each block, one for each part of an entry
    Slot *sums;       // and one more than that
    void *hub_x;
};

constexpr __host__ __device__ int block_slots(bool is_complex) {
    return is_complex ? 5 : 3;
}

// How a compensated residual is spread: a warp takes a stretch of consecutive tiles.
struct Stretches {
    int count, tiles;
    StretchEnds *ends;
};

struct Csr5Gpu {
    Operator base;
    Csr5Statistics statistics;
    Tiles tiles;
    Spread spread;
    int64_t *row_start;
    Stretches stretches; // not in single precision
    Census *census;
    int values_turn; // of the last store
    int misfits;
    bool full_diagonal;
};

// Kernels that give a warp to a tile, in a grid-stride loop.
enum { TILE_THREADS = 256, TILE_WARPS = TILE_THREADS / WARP };

static inline int64_t tile_blocks(const Device *device, int64_t tiles) {
    return min64(divide_up(tiles, TILE_WARPS), 32 * (int64_t)device->gpu.multiprocessors);
}

#define FOR_EACH_TILE(t, count)                                                                              \
    for (int t = (int)(blockIdx.x * TILE_WARPS + threadIdx.x / WARP); (t) < (count);                         \
         (t) += (int)gridDim.x * TILE_WARPS)

static inline Census read_census(const Csr5Gpu *m) {
    Census census = {};
    device_download(m->base.device, &census, m->census, sizeof census);
    return census;
}

// descriptors.cu
int usual_row_length(Csr5Gpu *m); // 0 where the rows differ
void find_tile_rows(Csr5Gpu *m);  // also clears tile_desc and the census
void describe_tiles(Csr5Gpu *m);
void list_empty_rows(Csr5Gpu *m, int count);
void prepare_blocks(Csr5Gpu *m);

// columns.cu
int sample_tiles(Csr5Gpu *m, const Csr *a); // returns how many
void encode_columns(Csr5Gpu *m, const Csr *a, const int *hub_codes);
void store_misfits(Csr5Gpu *m, const Csr *a);
void export_columns(Csr5Gpu *m, int *columns);

// hubs.cu: returns each column's code, or NULL where hubs wouldn't pay.
int *choose_hubs(Csr5Gpu *m, const Csr *a, bool forced);

// values.cu
void store_values(Csr5Gpu *m, const double *values, double *diagonal);
void export_values(Csr5Gpu *m, double *values);
void export_diagonal(Operator *base, double *diagonal);

// residual.cu
void cut_stretches(Csr5Gpu *m);
void write_residual(Operator *base, Residual residual);

// Each in a product_*.cu of its own. With no product, they prepare the kernel.
void multiply_double(Csr5Gpu *m, const Product *product);
void multiply_complex(Csr5Gpu *m, const Product *product);
void multiply_single(Csr5Gpu *m, const Product *product);

// Hubs need a large block, since all its warps share one table.
constexpr __host__ __device__ int product_threads(ColumnCoding coding) {
    return coding == CODING_HUBS ? 1024 : 256;
}

// The registers that a lane's values and entries of x take.
constexpr __host__ __device__ int lane_registers(int sigma, size_t real_size, size_t value_size) {
    return sigma * (int)(real_size + value_size) / 4;
}

// How many blocks a multiprocessor should hold. Complex sums take the registers of a fourth.
constexpr __host__ __device__ int product_blocks(int registers, ColumnCoding coding, bool is_complex) {
    return coding == CODING_HUBS ? 1 : coding == CODING_PATCHES || (registers <= 40 && !is_complex) ? 4 : 3;
}
