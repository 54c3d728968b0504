// The layout of CSR5 on the CPU.
//
// The entries, in CSR order, are cut into tiles of OMEGA lanes with sigma consecutive entries each, stored
// transposed. The tail, which is less than a tile, stays in CSR order. Tiles are grouped into chunks, the
// unit of work for a thread. The chunks depend on the matrix alone, so no sum depends on the number of
// threads.
//
// A tile is "shifted" if each lane ends one row, at the same step, and has the columns of the lane before
// plus one. A stencil's tiles are so when sigma is its row length. Such a tile keeps only its first lane's
// columns, and its product loads x as whole vectors.
#pragma once

#include <string.h>

#include "spmv/cpu/csr5_cpu.h"

enum { OMEGA = 8, MIN_SIGMA = 3, MAX_SIGMA = 32, MAX_TILE = OMEGA * MAX_SIGMA, CHUNK_ENTRIES = 8192 };

// Fewer chunks than this take less time than waking the threads.
enum { PARALLEL_CHUNKS = 4 };

// Set in tile_ptr for a tile whose rows include empty ones.
#define HAS_EMPTY_ROWS 0x80000000U

typedef struct {
    Complex with_y;
    double y_y;
} ProductSums;

static inline void hand_over_sums(ProductSums sums, Precision precision, double *to) {
    store_scalar(to, full_precision(precision), 0, sums.with_y);
    store_scalar(to, full_precision(precision), 1, sums.y_y);
}

// What a chunk leaves for calibration.
typedef struct {
    Complex head;  // its share of its first row, which may have begun in an earlier chunk
    Complex carry; // its share of the row that it doesn't finish
    ProductSums sums;
} ChunkResult;

typedef struct CpuCsr5 CpuCsr5;
typedef void (*ChunkWork)(const CpuCsr5 *m, int64_t chunk, const void *context);

struct CpuCsr5 {
    Operator base;
    Csr5Statistics statistics;
    int64_t tiles, whole_tiles; // with and without the tail
    int64_t chunks, tiles_a_chunk;
    uint8_t place[MAX_TILE]; // where a whole tile stores its k-th entry

    // The row of each tile's first entry, but 0 for the first tile, and then `rows`. Every row from
    // tile_ptr[t] up to tile_ptr[t + 1] either ends in tile t or is empty.
    uint32_t *tile_ptr;

    // Bit k says that entry k ends a row, so a tile has sigma bytes and a lane's bit_flag is sigma adjacent
    // bits. Lanes are joined in order, which makes y_offset and seg_offset running values that need no
    // storage.
    uint8_t *tile_desc;

    // For each row that ends in a tile with HAS_EMPTY_ROWS, its distance from that tile's first row.
    int32_t *empty_offset;
    int64_t *empty_start; // chunks + 1 places in empty_offset

    // A chunk's columns start where they do in CSR, and its tiles follow one another without gaps. A shifted
    // tile is marked by complementing its first column.
    int32_t *column;
    void *value;
    ChunkResult *results;
    StretchEnds *stretch_ends; // one to a chunk
    void (*multiply)(const CpuCsr5 *m, const Product *product);
};

PORTABLE int tile_entries(const CpuCsr5 *m) {
    return OMEGA * m->statistics.sigma;
}

// Also defined for the chunk after the last.
PORTABLE int64_t first_tile_of(const CpuCsr5 *m, int64_t chunk) {
    return min64(chunk * m->tiles_a_chunk, m->tiles);
}

PORTABLE int32_t first_row_of(const CpuCsr5 *m, int64_t tile) {
    return (int32_t)(m->tile_ptr[tile] & ~HAS_EMPTY_ROWS);
}

// A matrix without entries has one chunk, with no tiles and all the rows.
PORTABLE int32_t chunk_first_row(const CpuCsr5 *m, int64_t chunk) {
    return chunk == 0 ? 0 : first_row_of(m, first_tile_of(m, chunk));
}

PORTABLE int entries_in(const CpuCsr5 *m, int64_t tile) {
    return (int)min64(tile_entries(m), m->base.nnz - tile * tile_entries(m));
}

PORTABLE int place_in(const CpuCsr5 *m, int64_t tile, int k) {
    return tile < m->whole_tiles ? m->place[k] : k;
}

PORTABLE bool ends_row(const CpuCsr5 *m, int64_t entry) {
    return m->tile_desc[(uint64_t)entry / 8] >> (entry & 7) & 1;
}

// The flags of `count` entries from the `first` of those at `flags`. They must lie within eight bytes, all of
// which are read, so tile_desc has spare ones at its end.
PORTABLE uint64_t read_flags(const uint8_t *flags, unsigned first, unsigned count) {
    uint64_t word;
    memcpy(&word, flags + first / 8, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word >> (first % 8) & UINT64_MAX >> (64 - count);
}

PORTABLE uint64_t lane_flags(const uint8_t *flags, int lane, int sigma) {
    return read_flags(flags, lane * sigma, sigma);
}

PORTABLE int rows_ending_in(const CpuCsr5 *m, int64_t tile) {
    int count = 0;
    for (int first = 0; first < tile_entries(m); first += 64)
        count += __builtin_popcountll(
            read_flags(m->tile_desc + tile * m->statistics.sigma, first, min64(64, tile_entries(m) - first)));
    return count;
}

// Calls `work` for every chunk, on all the device's threads unless the matrix is small.
void for_each_chunk(const CpuCsr5 *m, ChunkWork work, const void *context);

// The row length that would make most tiles shifted, if there is one, and otherwise MAX_SIGMA.
int csr5_cpu_choose_sigma(const Csr *a);

// Stores `column`, which may be the matrix's own array. Returns how many tiles are shifted.
int64_t csr5_cpu_set_columns(const CpuCsr5 *m, const int32_t *column);

// Gives a tile's columns in CSR order. Returns where the next tile's are stored.
const int32_t *csr5_cpu_unpack_columns(const CpuCsr5 *m, int64_t tile, const int32_t *stored,
                                       int32_t *column);

// The operator's methods.
void csr5_cpu_multiply(Operator *a, const Product *product);
void csr5_cpu_residual(Operator *a, Residual residual);
double csr5_cpu_set_values(Operator *a, const double *values, double *diagonal);
void csr5_cpu_diagonal(Operator *a, double *diagonal);
void csr5_cpu_export(Operator *a, Csr *csr);

void csr5_cpu_choose_simd(Operator *a);
