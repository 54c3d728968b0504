// The end of a product's kernel: it joins the rows that cross warps and blocks, and writes y.
#pragma once

#include "runtime/overlap.cuh"
#include "runtime/relay.cuh"
#include "spmv/gpu/segmented_sum.cuh"
#include "spmv/operator.h"

// Finishes rows as a Product describes, and keeps this thread's share of its sums.
template <typename Real>
struct RowWriter {
    const Product &p;
    double dot, square;

    __device__ __forceinline__ Real finished(int row, Real sum) const {
        Real y = (Real)p.alpha * sum;
        if (p.beta != 0)
            y += (Real)p.beta * ((const Real *)p.z)[row];
        if (p.scale)
            y *= ((const Real *)p.scale)[row];
        if (p.add)
            y += ((const Real *)p.add)[row];
        return y;
    }

    __device__ __forceinline__ void write(int row, Real sum) { store(row, finished(row, sum)); }

    __device__ __forceinline__ bool is_plain() const { return p.beta == 0 && !p.scale && !p.add; }

    // What the rows need besides x comes from memory while the tile is summed.
    __device__ __forceinline__ void prefetch_rows(int first_row, int rows) const {
        const int segment = (int)threadIdx.x % WARP * (64 / (int)sizeof(Real));
        const void *vector = p.beta != 0 ? p.z : p.dot_with;
        if (vector && vector != p.x && segment < rows)
            prefetch((const Real *)vector + first_row + segment);
    }

    __device__ __forceinline__ void store(int row, Real y) {
        store(row, y, p.sums ? ((const Real *)p.dot_with)[row] : 0);
    }

    __device__ __forceinline__ void store(int row, Real y, Real dot_with) {
        if (p.sums) {
            dot += (double)dot_with * (double)y;
            square += (double)y * (double)y;
        }
        ((Real *)p.y)[row] = y;
    }
};

// What a warp leaves for calibration.
template <typename Real>
struct RunEnds {
    int head_row; // the first row that ends in the run, or -1
    Real head;    // the run's part of that row
    Real open;    // its part of the row that goes on after it
};

// Run by one warp, whose lanes stand for the block's warps. `carries` has a slot for each block, and the
// block's first row begins in `first_block`.
template <typename Real>
static __device__ __forceinline__ void calibrate(Slot *carries, int first_block, RunEnds<Real> ends,
                                                 RowWriter<Real> &writer) {
    const int lane = (int)threadIdx.x % WARP, block = (int)blockIdx.x;
    const unsigned with_heads = __ballot_sync(ALL_LANES, ends.head_row >= 0);
    Real earlier = segmented_sum(ends.open, ends.head_row >= 0);
    if (lane == WARP - 1)
        post(carries + block, (double)ends.open);
    if (with_heads && first_block < block) {
        const double carried = warp_sum(take_slots(carries + first_block, block - first_block, lane, WARP));
        if (lane == __ffs((int)with_heads) - 1)
            earlier += (Real)carried;
    }
    if (ends.head_row >= 0)
        writer.write(ends.head_row, earlier + ends.head);
}

// Completes the Product's sums from each thread's share. `slots` has two for each block.
static __device__ __forceinline__ void sum_over_grid(double dot, double square, Slot *slots, double *sums) {
    __shared__ double room[3][WARP];
    dot = block_sum(dot, room[0]);
    square = block_sum(square, room[1]);
    if (threadIdx.x < 2)
        post(slots + (size_t)threadIdx.x * gridDim.x + blockIdx.x, threadIdx.x ? square : dot);
    if (blockIdx.x != gridDim.x - 1)
        return;
    const double total = gather_sums<2>(slots, room[2]);
    if (threadIdx.x < 2)
        sums[threadIdx.x] = total;
}
