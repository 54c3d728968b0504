// The first half of a tile's product: each lane gathers x and sums its own segments.
#pragma once

#include "spmv/gpu/tile_values.cuh"

// A warp's places in shared memory.
template <typename Scalar>
struct WarpRoom {
    uint4 *parked;  // values on their way
    Scalar *x;      // the block's hubs, or the warp's patches
    Scalar *staged; // the sums of the rows that end in the tile
};

// Each lane takes one column of a patch, so the reads lie side by side, which the tile's own would not.
template <typename Scalar>
static __device__ __forceinline__ void copy_patches(const Tiles &a, int own_base, const Scalar *x,
                                                    Scalar *patches) {
    constexpr int PATCH_COLUMNS = 1 << offset_bits(CODING_PATCHES);
#pragma unroll
    for (int first = 0; first < patch_room(CODING_PATCHES); first += WARP) {
        const int place = first + (int)threadIdx.x % WARP;
        const unsigned column =
            (unsigned)__shfl_sync(ALL_LANES, own_base, place / PATCH_COLUMNS) + place % PATCH_COLUMNS;
        if (column < (unsigned)a.columns)
            begin_copy_to_shared(patches + place, x + column);
    }
}

// Adds the lane's entries to `sum`, stages each row that ends, and returns what is left open. It calls
// `meanwhile` once the tile's own loads are on their way.
//
// The compiler moves no load past __syncwarp(). Placed before the sums, where it also shows that the last
// tile's rows are read, it puts all the gathers in flight together.
template <typename Scalar, typename Value, int SIGMA, ColumnCoding CODING, typename Action>
static __device__ __forceinline__ Scalar sum_segments(const Tiles &a, int t, const TilePtr &tile,
                                                      unsigned desc, const Scalar *x,
                                                      const WarpRoom<Scalar> &room, Scalar sum,
                                                      Action meanwhile) {
    LaneColumns<SIGMA, CODING> columns;
    TileValues<Scalar, Value, SIGMA, CODING> values;
    columns.load(a, t);
    values.request(a, t, room.parked);
    const auto sum_with = [&](auto x_of_entry) {
        __syncwarp();
        Scalar *next = room.staged + y_offset(desc);
#pragma unroll
        for (int i = 0; i < SIGMA; i++) {
            const Scalar value = values.take(a, t, room.parked, i);
            add_product(sum, value, x_of_entry(i));
            if (desc >> i & 1) {
                *next++ = sum;
                sum = 0;
            }
        }
    };

    if constexpr (CODING == CODING_PATCHES)
        copy_patches(a, columns.base, x, room.x);
    meanwhile();
    if constexpr (CODING == CODING_PATCHES)
        finish_copies_to_shared();
    if (is_narrow(CODING) && tile.plain >= 0) {
        constexpr int AT_ONCE = CODING == CODING_PATCHES ? SIGMA / 4 : SIGMA; // it has fewer registers
        LaneWords<SIGMA> plain;
        plain.load(a.plain_columns, tile.plain, 0, AT_ONCE);
        sum_with([&](int i) {
            if (i > 0 && i % AT_ONCE == 0)
                plain.load(a.plain_columns, tile.plain, i, i + AT_ONCE);
            return load_read_only(x + (int)plain.word[i]);
        });
    } else if constexpr (CODING == CODING_PATCHES) {
        sum_with([&](int i) { return room.x[columns.code(i)]; });
    } else {
        Scalar gathered[SIGMA];
#pragma unroll
        for (int i = 0; i < SIGMA; i++) {
            const int column = columns.column(i, desc);
            gathered[i] = CODING == CODING_HUBS && column < 0 ? room.x[~column] : load_read_only(x + column);
        }
        sum_with([&](int i) { return gathered[i]; });
    }
    return sum;
}
