// Sums in a fixed order, within a warp, a block and a grid, with no atomics and no second kernel.
//
// A file that includes this one is compiled once more, for sm_90a.
#pragma once

#include "runtime/relay.cuh"

// Every lane gets the sum, with the same bits. Two matrix products with ones take half the time of five
// shuffles on sm_90, whose tensor cores are quick in double. Most later cards' are slow, and sm_90a code is
// the only kind that can't reach them.
static __device__ __forceinline__ double warp_sum(double value) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    double even, odd;
    __syncwarp();
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(even), "=d"(odd)
                 : "d"(1.0), "d"(value), "d"(0.0));
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(value), "=d"(odd)
                 : "d"(even + odd), "d"(1.0), "d"(0.0));
#else
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
#endif
    return value;
}

// The first warp gets the sum. `room` is WARP shared doubles that nothing else is using.
static __device__ __forceinline__ double block_sum(double value, double *room) {
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0)
        room[threadIdx.x / WARP] = value;
    __syncthreads();
    return threadIdx.x < WARP ? warp_sum(threadIdx.x < blockDim.x / WARP ? room[threadIdx.x] : 0) : 0;
}

// For the last block, once every block has posted COUNT sums, sum i in slots[i * blocks + block]. Thread i
// gets total i. The warps share the sums out, so that all are on their way at once.
template <int COUNT>
static __device__ __forceinline__ double gather_sums(Slot *slots, double *room) {
    const int thread = (int)threadIdx.x, warps = (int)blockDim.x / WARP / COUNT, threads = warps * WARP;
    const int sum = thread / threads, blocks = (int)gridDim.x;
    const double share = warp_sum(
        sum < COUNT ? take_slots(slots + (size_t)sum * blocks, blocks, thread % threads, threads) : 0);
    if (thread % WARP == 0)
        room[thread / WARP] = share;
    __syncthreads();
    double total = 0;
    for (int w = 0; thread < COUNT && w < warps; w++)
        total += room[thread * warps + w];
    return total;
}
