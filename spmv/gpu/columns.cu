// The tiles' columns: which coding they fit, coding them, and decoding them again.
#include <limits.h>

#include "runtime/ordered_sums.cuh"
#include "spmv/gpu/matrix.cuh"

enum { SAMPLED_TILES = 1024 };

static __device__ __forceinline__ int64_t first_entry(int t, int sigma) {
    return ((int64_t)t * WARP + threadIdx.x % WARP) * sigma;
}

// The tail's padding repeats the last column, which is safe to read. Returns whether the tile has none.
template <int SIGMA>
static __device__ __forceinline__ bool read_csr_columns(const Csr &csr, int t, int (&column)[SIGMA]) {
    const int64_t first = first_entry(t, SIGMA);
    const bool whole = ((int64_t)t + 1) * WARP * SIGMA <= csr.nnz;
    if (SIGMA % 4 == 0 && whole && (uintptr_t)csr.column % sizeof(int4) == 0) {
#pragma unroll
        for (int i = 0; i + 3 < SIGMA; i += 4) {
            const int4 piece = *(const int4 *)(csr.column + first + i);
            column[i] = piece.x, column[i + 1] = piece.y, column[i + 2] = piece.z, column[i + 3] = piece.w;
        }
    } else {
#pragma unroll
        for (int i = 0; i < SIGMA; i++)
            column[i] = csr.column[min64(first + i, csr.nnz - 1)];
    }
    return whole;
}

static __device__ __forceinline__ int warp_min(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(ALL_LANES, value);
#else
    for (int distance = WARP / 2; distance; distance /= 2)
        value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
#endif
}

// Covers the tile's columns from the lowest up, which takes the fewest bases. Lane b gets base b, or one past
// every column if it isn't needed. Returns whether they sufficed.
template <int SIGMA, ColumnCoding CODING>
static __device__ __forceinline__ bool cover(const int (&column)[SIGMA], unsigned desc,
                                             LaneCodes<SIGMA, CODING> &codes, int &own_base) {
    constexpr int BITS = code_bits(CODING), OFFSET_BITS = offset_bits(CODING), COVERED = INT_MAX;
    int key[SIGMA];
#pragma unroll
    for (int i = 0; i < SIGMA; i++)
        key[i] = column[i] - (follows_rows(CODING) ? segment_of(desc, i) : 0);
    codes = {};
    own_base = COVERED;
    for (unsigned b = 0;; b++) {
        int base = key[0];
#pragma unroll
        for (int i = 1; i < SIGMA; i++)
            base = min(base, key[i]);
        base = warp_min(base);
        if (base == COVERED || b == base_count(CODING))
            return base == COVERED;
        if (threadIdx.x % WARP == b)
            own_base = base;
#pragma unroll
        for (int i = 0; i < SIGMA; i++) {
            const unsigned offset = (unsigned)key[i] - (unsigned)base;
            if (offset < 1U << OFFSET_BITS && key[i] != COVERED) {
                codes.word[i * BITS / 32] |= (b << OFFSET_BITS | offset) << (i * BITS % 32);
                key[i] = COVERED;
            }
        }
    }
}

template <int SIGMA, ColumnCoding CODING>
constexpr bool IS_SUPPORTED = supports(false, SIGMA, CODING) || supports(true, SIGMA, CODING);

template <int SIGMA, ColumnCoding CODING>
static __device__ __forceinline__ void count_if_fits(const int (&column)[SIGMA], unsigned desc,
                                                     Census *census) {
    if constexpr (IS_SUPPORTED<SIGMA, CODING>) {
        LaneCodes<SIGMA, CODING> codes;
        int base;
        if (cover<SIGMA, CODING>(column, desc, codes, base) && threadIdx.x % WARP == 0)
            atomicAdd(&census->sampled_fit[CODING - CODING_WINDOWS], 1);
    }
}

template <int SIGMA>
static __global__ void survey(Tiles a, Csr csr, int samples, PowerOfTwo factor, Census *census) {
    follow_earlier_kernel();
    FOR_EACH_TILE (sample, samples) {
        const int t = (int)((int64_t)sample * a.count / samples);
        const unsigned desc = a.tile_desc[(size_t)t * WARP + threadIdx.x % WARP];
        const double value =
            times_power(csr.value[min64(first_entry(t, SIGMA) + sample % SIGMA, csr.nnz - 1)], factor);
        if (__any_sync(ALL_LANES, (double)(float)value != value) && threadIdx.x % WARP == 0)
            census->sampled_inexact = 1;
        int column[SIGMA];
        if (read_csr_columns(csr, t, column)) {
            count_if_fits<SIGMA, CODING_WINDOWS>(column, desc, census);
            count_if_fits<SIGMA, CODING_BANDS>(column, desc, census);
            count_if_fits<SIGMA, CODING_DIAGONALS>(column, desc, census);
            count_if_fits<SIGMA, CODING_PATCHES>(column, desc, census);
        }
    }
}

int sample_tiles(Csr5Gpu *m, const Csr *a) {
    const int samples = (int)min64(m->tiles.count, SAMPLED_TILES);
    with_shape(m->tiles, [&](auto shape) {
        launch_as(m->base.device, LAUNCH_CHAINED, survey<decltype(shape)::sigma>,
                  divide_up(samples, TILE_WARPS), TILE_THREADS, 0, m->tiles, *a, samples,
                  power_of_two(m->base.scale_exponent), m->census);
    });
    return samples;
}

template <int SIGMA>
static __device__ __forceinline__ void store_plain(const int (&column)[SIGMA], const int *hub_codes, void *to,
                                                   int t) {
    LaneWords<SIGMA> words;
#pragma unroll
    for (int i = 0; i < SIGMA; i++)
        words.word[i] = (unsigned)(hub_codes ? hub_codes[column[i]] : column[i]);
    __syncwarp(); // the tile may be transposed in place
    words.store(to, t);
}

template <int SIGMA, ColumnCoding CODING>
static __global__ __launch_bounds__(TILE_THREADS) void encode(Tiles a, Csr csr, const int *hub_codes,
                                                              Census *census) {
    const int lane = (int)threadIdx.x % WARP;
    double diagonal_entries = 0;
    FOR_EACH_TILE (t, a.count) {
        const TilePtr tile = a.tile_ptr[t];
        const unsigned desc = a.tile_desc[(size_t)t * WARP + lane];
        int column[SIGMA];
        const bool whole = read_csr_columns(csr, t, column);
        unsigned on_diagonal = 0;
#pragma unroll
        for (int i = 0; i < SIGMA; i++)
            if ((whole || first_entry(t, SIGMA) + i < a.nnz) &&
                column[i] == row_of(a, tile, segment_of(desc, i)))
                on_diagonal |= 1U << i;
        a.on_diagonal[(size_t)t * WARP + lane] = on_diagonal;
        diagonal_entries += __popc(on_diagonal);

        if constexpr (is_narrow(CODING)) {
            LaneCodes<SIGMA, CODING> codes;
            int base;
            const bool fits = cover<SIGMA, CODING>(column, desc, codes, base);
            codes.store(a.codes, t);
            if (lane < base_count(CODING))
                a.bases[(size_t)t * base_count(CODING) + lane] = fits ? base : 0;
            if (!fits && lane == 0)
                a.tile_ptr[t].plain = atomicAdd(&census->misfits, 1);
        } else {
            store_plain(column, hub_codes, a.codes, t);
        }
    }
    __shared__ double room[WARP];
    diagonal_entries = block_sum(diagonal_entries, room);
    if (threadIdx.x == 0)
        atomicAdd(&census->diagonal_entries, (unsigned long long)diagonal_entries);
}

void encode_columns(Csr5Gpu *m, const Csr *a, const int *hub_codes) {
    Device *device = m->base.device;
    with_shape(m->tiles, [&](auto shape) {
        launch(device, encode<decltype(shape)::sigma, decltype(shape)::coding>,
               tile_blocks(device, m->tiles.count), TILE_THREADS, 0, m->tiles, *a, hub_codes, m->census);
    });
}

template <int SIGMA>
static __global__ void copy_misfits(Tiles a, Csr csr) {
    FOR_EACH_TILE (t, a.count) {
        const int place = a.tile_ptr[t].plain;
        if (place < 0)
            continue;
        int column[SIGMA];
        read_csr_columns(csr, t, column);
        store_plain(column, nullptr, a.plain_columns, place);
    }
}

void store_misfits(Csr5Gpu *m, const Csr *a) {
    Device *device = m->base.device;
    with_shape(m->tiles, [&](auto shape) {
        launch(device, copy_misfits<decltype(shape)::sigma>, tile_blocks(device, m->tiles.count),
               TILE_THREADS, 0, m->tiles, *a);
    });
}

// `columns` is padded to whole tiles.
template <int SIGMA, ColumnCoding CODING>
static __global__ void decode(Tiles a, int *columns) {
    FOR_EACH_TILE (t, a.count) {
        const unsigned desc = a.tile_desc[(size_t)t * WARP + threadIdx.x % WARP];
        int column[SIGMA];
        decode_columns<SIGMA, CODING>(a, t, a.tile_ptr[t].plain, desc, column);
#pragma unroll
        for (int i = 0; i < SIGMA; i++)
            columns[first_entry(t, SIGMA) + i] = column[i];
    }
}

void export_columns(Csr5Gpu *m, int *columns) {
    Device *device = m->base.device;
    with_shape(m->tiles, [&](auto shape) {
        launch(device, decode<decltype(shape)::sigma, decltype(shape)::coding>,
               tile_blocks(device, m->tiles.count), TILE_THREADS, 0, m->tiles, columns);
    });
}
