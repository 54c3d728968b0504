// One lane's share of a node tile on the GPU.
#pragma once

#include <string.h>

#include "runtime/gpu.cuh"
#include "spmv/nodes/format.h"

// Streaming: a product reads each tile once, and the caches are better spent on x.
template <int COUNT, typename Item>
static __device__ __forceinline__ void load_piece(Item *to, const Item *from) {
    if constexpr (COUNT * sizeof(Item) == 16) {
        const uint4 piece = __ldcs((const uint4 *)from);
        memcpy(to, &piece, sizeof piece);
    } else if constexpr (COUNT * sizeof(Item) == 8) {
        const uint2 piece = __ldcs((const uint2 *)from);
        memcpy(to, &piece, sizeof piece);
    } else {
        *to = __ldcs(from);
    }
}

template <typename Real, int SIZE, int SIGMA>
struct LaneBlocks {
    static constexpr int VALUES = SIGMA * SIZE * SIZE;
    static constexpr int PIECE = VALUES * sizeof(Real) % 16 == 0 ? 16 / sizeof(Real) : 1;
    Real value[VALUES];

    static void shape(NodeTiles *a) {
        a->omega_bits = __builtin_ctz(WARP);
        a->sigma_bits = __builtin_ctz(SIGMA);
        a->piece_bits = __builtin_ctz(PIECE);
    }

    static __device__ __forceinline__ void load_columns(const NodeTiles &a, int t, unsigned *column) {
        load_piece<SIGMA>(column, a.columns + ((size_t)t * WARP + threadIdx.x % WARP) * SIGMA);
    }

    __device__ __forceinline__ void load(const NodeTiles &a, int t) {
        const Real *first = (const Real *)a.values + (size_t)t * WARP * VALUES + threadIdx.x % WARP * PIECE;
#pragma unroll
        for (int v = 0; v < VALUES; v += PIECE)
            load_piece<PIECE>(value + v, first + v * WARP);
    }

    __device__ __forceinline__ Real &at(int i, int p, int q) {
        return value[(i * SIZE + q) * SIZE + p];
    }
};

static __device__ __forceinline__ int node_in(unsigned column) {
    return (int)(column & ~ROW_END);
}
