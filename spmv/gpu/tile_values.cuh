// How a tile's values reach its lanes during a product.
//
// The gathers of x need the registers first, so half of a tall tile's values are taken late. With diagonals,
// whose gathers are cheap, that second trip to memory limits the product. So there the late half starts with
// the rest, and waits in shared memory.
#pragma once

#include "runtime/overlap.cuh"
#include "spmv/gpu/matrix.cuh"

template <typename Scalar, typename Value, int SIGMA, ColumnCoding CODING>
struct TileValues {
    static constexpr int REGISTERS = lane_registers(SIGMA, sizeof(Scalar), sizeof(Value));
    static constexpr int WORDS = SIGMA * sizeof(Value) / 4;
    static constexpr int EARLY_WORDS = REGISTERS > 32 ? (WORDS / 2 + 3) & ~3 : WORDS;
    // With more blocks to a multiprocessor, the room would take too much from the L1 cache.
    static constexpr bool PARKS = CODING == CODING_DIAGONALS && sizeof(Value) >= 8 &&
                                  product_blocks(REGISTERS, CODING, IS_COMPLEX_TYPE<Value>) == 3;
    static constexpr int PARKED_PIECES = PARKS ? (WORDS - EARLY_WORDS) / 4 * WARP : 0; // of a warp

    LaneValues<Value, SIGMA> own;

    // A lane reads back only what it parked itself, so no barrier is needed.
    static __device__ __forceinline__ int parking_place(int word) {
        return (word - EARLY_WORDS) / 4 * WARP + (int)threadIdx.x % WARP;
    }

    __device__ __forceinline__ void request(const Tiles &a, int t, uint4 *parked) {
        const unsigned *words = (const unsigned *)a.values;
        own.load(words, t, 0, EARLY_WORDS);
        if constexpr (PARKS) {
#pragma unroll
            for (int w = EARLY_WORDS; w < WORDS; w += 4)
                begin_streaming_to_shared(parked + parking_place(w),
                                          (const uint4 *)(words + own.piece_at(t, w)));
        }
    }

    // Called for each i in order.
    __device__ __forceinline__ Value take(const Tiles &a, int t, const uint4 *parked, int i) {
        if constexpr (PARKS) {
            const int w = i * (int)sizeof(Value) / 4;
            if (w == EARLY_WORDS)
                finish_copies_to_shared();
            if (w >= EARLY_WORDS && w % 4 == 0)
                own.set_piece(w, parked[parking_place(w)]);
        } else if (i == SIGMA / 4) {
            own.load(a.values, t, EARLY_WORDS, WORDS);
        }
        return own.get(i);
    }
};
