// The tiles' values: transposing them in, and reading them back out.
#include "spmv/gpu/matrix.cuh"

// Reads side by side in CSR order, turns the tile in shared memory, and writes side by side again.
// `values` may be the tiles' own array.
template <typename Value, int SIGMA>
static __global__ __launch_bounds__(TILE_THREADS) void transpose(Tiles a, const Widened<Value> *values,
                                                                 PowerOfTwo factor, Widened<Value> *diagonal,
                                                                 Census *census, int turn) {
    constexpr int STRIDE = SIGMA | 1; // odd, against bank conflicts
    __shared__ Value turned[TILE_WARPS][WARP * STRIDE];
    const int lane = (int)threadIdx.x % WARP;
    Value *tile = turned[threadIdx.x / WARP];
    unsigned long long largest = 0; // magnitudes order as their bits do, with NaN above infinity
    bool inexact = false;
    FOR_EACH_TILE (t, a.count) {
        Widened<Value> given[SIGMA];
#pragma unroll
        for (int i = 0; i < SIGMA; i++) {
            const int64_t k = ((int64_t)t * SIGMA + i) * WARP + lane;
            given[i] = k < a.nnz ? load_streaming(values + k) : 0;
        }
        const TilePtr ptr = a.tile_ptr[t];
        const unsigned desc = a.tile_desc[(size_t)t * WARP + lane];
        unsigned on_diagonal = diagonal ? a.on_diagonal[(size_t)t * WARP + lane] : 0;
#pragma unroll
        for (int i = 0; i < SIGMA; i++) {
            const int k = i * WARP + lane;
            Widened<Value> scaled = given[i];
            for_parts(scaled, [&](double &part, int) { part = times_power(part, factor); });
            const Value value = (Value)scaled;
            tile[k / SIGMA * STRIDE + k % SIGMA] = value;
            inexact |= (Widened<Value>)value != scaled;
            for_parts(given[i], [&](double part, int) {
                largest = max(largest, (unsigned long long)__double_as_longlong(part) << 1 >> 1);
            });
        }
        __syncwarp();
        LaneValues<Value, SIGMA> own;
#pragma unroll
        for (int i = 0; i < SIGMA; i++)
            own.set(i, tile[lane * STRIDE + i]);
        own.store(a.values, t);
        for (; on_diagonal; on_diagonal &= on_diagonal - 1) {
            const int i = __ffs((int)on_diagonal) - 1;
            diagonal[row_of(a, ptr, segment_of(desc, i))] = tile[lane * STRIDE + i];
        }
        __syncwarp();
    }
    for (int distance = WARP / 2; distance; distance /= 2)
        largest = max(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
    __shared__ unsigned long long warp_largest[TILE_WARPS];
    if (lane == 0)
        warp_largest[threadIdx.x / WARP] = largest;
    inexact = __syncthreads_count(inexact) > 0;
    if (threadIdx.x > 0)
        return;
    for (const unsigned long long bits : warp_largest)
        largest = max(largest, bits);
    atomicMax(&census->values[turn].largest_bits, largest);
    if (inexact)
        census->values[turn].inexact = 1;
    if (blockIdx.x == 0)
        census->values[1 - turn] = {};
}

static void clear_absent_diagonal(Csr5Gpu *m, double *diagonal) {
    if (diagonal && !m->full_diagonal)
        device_fill(m->base.device, diagonal, 0,
                    (size_t)m->base.rows * precision_bytes(full_precision(m->base.precision)));
}

void store_values(Csr5Gpu *m, const double *values, double *diagonal) {
    Device *device = m->base.device;
    clear_absent_diagonal(m, diagonal);
    m->values_turn = 1 - m->values_turn;
    with_value_type(m->tiles, [&](auto zero) {
        using Value = decltype(zero);
        with_shape_for<Value>(m->tiles, [&](auto shape) {
            launch(device, transpose<Value, decltype(shape)::sigma>, tile_blocks(device, m->tiles.count),
                   TILE_THREADS, 0, m->tiles, (const Widened<Value> *)values,
                   power_of_two(m->base.scale_exponent), (Widened<Value> *)diagonal, m->census,
                   m->values_turn);
        });
    });
}

static __global__ void read_values(Tiles a, double *values) {
    const int64_t first = (int64_t)blockIdx.x * blockDim.x * 4 + threadIdx.x;
#pragma unroll
    for (int j = 0; j < 4; j++)
        if (const int64_t k = first + (int64_t)j * blockDim.x; k < a.nnz)
            copy_value(a, k, values, k);
}

void export_values(Csr5Gpu *m, double *values) {
    launch(m->base.device, read_values, divide_up(m->base.nnz, 1024), 256, 0, m->tiles, values);
}

static __global__ void read_diagonal(Tiles a, double *diagonal) {
    FOR_EACH_TILE (t, a.count) {
        const size_t lane = (size_t)t * WARP + threadIdx.x % WARP;
        for (unsigned left = a.on_diagonal[lane]; left; left &= left - 1) {
            const int i = __ffs((int)left) - 1;
            copy_value(a, (int64_t)lane * a.sigma + i, diagonal,
                       row_of(a, a.tile_ptr[t], segment_of(a.tile_desc[lane], i)));
        }
    }
}

void export_diagonal(Operator *base, double *diagonal) {
    Csr5Gpu *m = (Csr5Gpu *)base;
    clear_absent_diagonal(m, diagonal);
    launch(base->device, read_diagonal, tile_blocks(base->device, m->tiles.count), TILE_THREADS, 0, m->tiles,
           diagonal);
}
