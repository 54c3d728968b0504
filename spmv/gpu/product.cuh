// The CSR5 product, in one kernel.
//
// Lanes sum their own segments, and a segmented sum joins those that cross lanes. A warp carries the open row
// from one of its tiles to the next. Calibration joins rows that cross warps through shared memory, and rows
// that cross blocks through slots. Every row of y is written once, by the thread that has its whole sum.
#pragma once

#include "spmv/gpu/lane_sums.cuh"
#include "spmv/gpu/row_writer.cuh"

template <typename Scalar>
static __device__ __forceinline__ Scalar summed_over_warp(Scalar value) {
    for_parts(value, [](double &part, int) { part = warp_sum(part); });
    return value;
}

// Returns the open row's sum, given that from the tile before.
template <typename Scalar, typename Value, int SIGMA, ColumnCoding CODING>
static __device__ __forceinline__ Scalar multiply_tile(const Tiles &a, int t, const WarpRoom<Scalar> &room,
                                                       Scalar open, RunEnds<Scalar> *&unclaimed,
                                                       RowWriter<Scalar> &writer) {
    const int lane = (int)threadIdx.x % WARP;
    const int4 words = __ldg((const int4 *)a.tile_ptr + t);
    const TilePtr tile = {words.x, words.y, words.z, words.w};
    const unsigned desc = __ldcs(a.tile_desc + (size_t)t * WARP + lane);
    Scalar *staged = room.staged;
    Scalar sum = sum_segments<Scalar, Value, SIGMA, CODING>(
        a, t, tile, desc, (const Scalar *)writer.p.x, room, lane == 0 ? open : 0,
        [&] { writer.prefetch_rows(tile.first_row, tile.rows); });
    const Scalar handed = segmented_sum(sum, bit_flag(desc) != 0);
    if (bit_flag(desc))
        staged[y_offset(desc)] += handed;
    __syncwarp();

    int segment = lane;
    if (unclaimed && tile.rows > 0) {
        if (lane == 0) {
            unclaimed->head_row = tile.first_row;
            unclaimed->head = staged[0];
        }
        unclaimed = nullptr;
        segment++;
    }
    if (writer.is_plain() && tile.empty_offset < 0) {
#pragma unroll 1
        for (; segment < tile.rows; segment += WARP)
            writer.store(tile.first_row + segment, (PartOf<Scalar>)writer.p.alpha * staged[segment]);
    } else {
#pragma unroll 1
        for (; segment < tile.rows; segment += WARP)
            writer.write(row_of(a, tile, segment), staged[segment]);
    }
    for_parts(sum, [](auto &part, int) { part = __shfl_sync(ALL_LANES, part, WARP - 1); });
    return sum;
}

template <typename Scalar, typename Value, int SIGMA, ColumnCoding CODING>
constexpr int BLOCKS_AT_ONCE = product_blocks(lane_registers(SIGMA, sizeof(Scalar), sizeof(Value)), CODING,
                                              IS_COMPLEX_TYPE<Value>);

template <typename Scalar, typename Value, int SIGMA, ColumnCoding CODING>
static __global__
__launch_bounds__(product_threads(CODING), BLOCKS_AT_ONCE<Scalar, Value, SIGMA, CODING>) void csr5_product(
    const __grid_constant__ Tiles a, const __grid_constant__ Spread spread,
    const __grid_constant__ Product p) {
    constexpr int THREADS = product_threads(CODING), WARPS = THREADS / WARP, PARTS = PART_COUNT<Scalar>;
    __shared__ RunEnds<Scalar> run_ends[WARPS];
    __shared__ double warp_sums[PARTS + 1][WARP]; // the dot's parts, and the square
    DYNAMIC_SHARED(memory);
    const int thread = (int)threadIdx.x, warp = thread / WARP;
    const int first = ((int)blockIdx.x * WARPS + warp) * spread.run, last = min(first + spread.run, a.count);
    follow_earlier_kernel();
    if (p.skip && *p.skip)
        return;
    constexpr int PARKED = TileValues<Scalar, Value, SIGMA, CODING>::PARKED_PIECES;
    Scalar *const x_room = (Scalar *)((uint4 *)memory + WARPS * PARKED);
    const WarpRoom<Scalar> room = {(uint4 *)memory + warp * PARKED, x_room + warp * patch_room(CODING),
                                   x_room + a.hubs + WARPS * patch_room(CODING) + warp * spread.staged_rows};
    if constexpr (CODING == CODING_HUBS) {
#pragma unroll 8
        for (int i = thread; i < a.hubs * (int)sizeof(Scalar) / 16; i += THREADS)
            ((uint4 *)room.x)[i] = __ldcs((const uint4 *)spread.hub_x + i);
        __syncthreads();
    }

    RowWriter<Scalar> writer = {p, 0, 0};
    RunEnds<Scalar> *unclaimed = &run_ends[warp];
    if (thread % WARP == 0)
        *unclaimed = {-1, 0, 0};
    Scalar open = 0;
#pragma unroll 1
    for (int t = first; t < last; t++)
        open = multiply_tile<Scalar, Value, SIGMA, CODING>(a, t, room, open, unclaimed, writer);
    const int first_block = __ldg(spread.first_block + blockIdx.x);
    for (unsigned i = blockIdx.x * THREADS + thread; i < (unsigned)a.empty_count; i += gridDim.x * THREADS)
        writer.write(a.empty_rows[i], 0);

    if (p.sums) {
        writer.dot = summed_over_warp(writer.dot);
        writer.square = warp_sum(writer.square);
    }
    if (thread % WARP == 0) {
        run_ends[warp].open = open;
        for_parts(writer.dot, [&](double part, int index) { warp_sums[index][warp] = part; });
        warp_sums[PARTS][warp] = writer.square;
    }
    __syncthreads();
    if (warp == 0) {
        for_parts(writer.dot,
                  [&](double &part, int index) { part = thread < WARPS ? warp_sums[index][thread] : 0; });
        writer.square = thread < WARPS ? warp_sums[PARTS][thread] : 0;
        calibrate(spread.carries, first_block, thread < WARPS ? run_ends[thread] : RunEnds<Scalar>{-1, 0, 0},
                  writer);
        if (p.sums) {
            const Complex dot = summed_over_warp(writer.dot);
            const double square = warp_sum(writer.square);
            if (thread < PARTS + 1)
                post(spread.sums + (size_t)thread * gridDim.x + blockIdx.x,
                     thread ? (PARTS > 1 && thread == 1 ? dot.im : square) : dot.re);
        }
    }
    if (!p.sums || blockIdx.x != gridDim.x - 1)
        return;
    __syncthreads();
    const double total = gather_sums<PARTS + 1>(spread.sums, warp_sums[0]);
    if (thread < 2 * PARTS) // the square's imaginary part gets 0
        p.sums[thread] = total;
}

template <typename Scalar>
static __global__ void gather_hubs(Tiles a, const Scalar *x, Scalar *hub_x) {
    const int hub = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    follow_earlier_kernel();
    if (hub < a.hubs)
        hub_x[hub] = x[a.hub_columns[hub]];
}

template <typename Scalar, typename Value>
static void multiply(Csr5Gpu *m, const Product *product) {
    Device *device = m->base.device;
    const Tiles &a = m->tiles;
    const Spread &spread = m->spread;
    with_shape_for<Value>(a, [&](auto shape) {
        constexpr int SIGMA = decltype(shape)::sigma;
        constexpr ColumnCoding CODING = decltype(shape)::coding;
        const auto kernel = csr5_product<Scalar, Value, SIGMA, CODING>;
        const size_t parked = TileValues<Scalar, Value, SIGMA, CODING>::PARKED_PIECES * sizeof(uint4);
        const size_t for_a_warp = parked + ((size_t)patch_room(CODING) + spread.staged_rows) * sizeof(Scalar);
        const size_t room = a.hubs * sizeof(Scalar) + spread.threads / WARP * for_a_warp;
        if (!product) {
            if (a.hubs || patch_room(CODING) || parked)
                allow_all_shared_memory(device, kernel);
            return;
        }
        if constexpr (CODING == CODING_HUBS)
            launch_as(device, LAUNCH_CHAINED, gather_hubs<Scalar>, divide_up(a.hubs, 128), 128, 0, a,
                      (const Scalar *)product->x, (Scalar *)spread.hub_x);
        launch_as(device, LAUNCH_CHAINED, kernel, spread.blocks, spread.threads, room, a, spread, *product);
    });
}
