// The end of a product's kernel: it joins the rows that cross warps and blocks, and writes y.
#pragma once

#include "runtime/ordered_sums.cuh"
#include "runtime/overlap.cuh"
#include "spmv/gpu/scalars.cuh"
#include "spmv/gpu/segmented_sum.cuh"
#include "spmv/operator.h"

// Finishes rows as a Product describes, and keeps this thread's share of its sums.
template <typename Scalar>
struct RowWriter {
    const Product &p;
    Widened<Scalar> dot;
    double square;

    __device__ __forceinline__ Scalar finished(int row, Scalar sum) const {
        Scalar y = (PartOf<Scalar>)p.alpha * sum;
        if (p.beta != 0)
            y += (PartOf<Scalar>)p.beta * ((const Scalar *)p.z)[row];
        if (p.scale)
            y = product_of(y, ((const Scalar *)p.scale)[row]);
        if (p.add)
            y += ((const Scalar *)p.add)[row];
        return y;
    }

    __device__ __forceinline__ void write(int row, Scalar sum) { store(row, finished(row, sum)); }

    __device__ __forceinline__ bool is_plain() const { return p.beta == 0 && !p.scale && !p.add; }

    // What the rows need besides x comes from memory while the tile is summed.
    __device__ __forceinline__ void prefetch_rows(int first_row, int rows) const {
        const int segment = (int)threadIdx.x % WARP * (64 / (int)sizeof(Scalar));
        const void *vector = p.beta != 0 ? p.z : p.dot_with;
        if (vector && vector != p.x && segment < rows)
            prefetch((const Scalar *)vector + first_row + segment);
    }

    __device__ __forceinline__ void store(int row, Scalar y) {
        store(row, y, p.sums ? ((const Scalar *)p.dot_with)[row] : 0);
    }

    __device__ __forceinline__ void store(int row, Scalar y, Scalar dot_with) {
        if (p.sums) {
            add_product<Widened<Scalar>>(dot, p.unconjugated ? dot_with : conjugate(dot_with), y);
            square += squared_magnitude<Widened<Scalar>>(y);
        }
        ((Scalar *)p.y)[row] = y;
    }
};

// What a warp leaves for calibration.
template <typename Scalar>
struct RunEnds {
    int head_row; // the first row that ends in the run, or -1
    Scalar head;  // the run's part of that row
    Scalar open;  // its part of the row that goes on after it
};

// Run by one warp, whose lanes stand for the block's warps. `carries` has a slot for each block and part,
// and the block's first row begins in `first_block`.
template <typename Scalar>
static __device__ __forceinline__ void calibrate(Slot *carries, int first_block, RunEnds<Scalar> ends,
                                                 RowWriter<Scalar> &writer) {
    const int lane = (int)threadIdx.x % WARP, block = (int)blockIdx.x;
    const unsigned with_heads = __ballot_sync(ALL_LANES, ends.head_row >= 0);
    Scalar earlier = segmented_sum(ends.open, ends.head_row >= 0);
    if (lane == WARP - 1)
        for_parts(ends.open,
                  [&](double part, int index) { post(carries + (size_t)index * gridDim.x + block, part); });
    if (with_heads && first_block < block) {
        Widened<Scalar> carried = 0;
        for_parts(carried, [&](double &part, int index) {
            part = warp_sum(take_slots(carries + (size_t)index * gridDim.x + first_block, block - first_block,
                                       lane, WARP));
        });
        if (lane == __ffs((int)with_heads) - 1)
            earlier += (Scalar)carried;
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
