// Rows of a sparse matrix in a LOOP. A GPU thread that walks a long row alone reads far from its neighbours,
// so several consecutive turns share the row. On the CPU a row has one lane, and all this compiles away.
//
//     LOOP(sum_rows, Summing) { // of rows * lanes turns
//         const Lane lane = lane_of(i, a.lanes);
//         double sum = 0;
//         for (int64_t k = a.start[lane.row] + lane.index; k < a.start[lane.row + 1]; k += lane.count)
//             sum += a.value[k];
//         sum = lanes_sum(lane, sum);
//         if (lane.index == 0)
//             a.sum[lane.row] = sum;
//     }
#pragma once

#include "runtime/loop.h"

typedef struct {
    int64_t row;
    int index, count;
} Lane;

enum { MOST_LANES = 32, ENTRIES_OF_A_LANE = 6 };

// A power of two that leaves each lane a few entries of a usual row.
static inline int lanes_for(const Device *device, int64_t rows, int64_t entries) {
    int lanes = 1;
    while (device->is_gpu && lanes < MOST_LANES && entries >= 2LL * lanes * ENTRIES_OF_A_LANE * rows)
        lanes *= 2;
    return lanes;
}

#ifdef __CUDACC__

LOOP_FUNCTION Lane lane_of(int64_t turn, int lanes) {
    return {turn >> (__ffs(lanes) - 1), (int)turn & (lanes - 1), lanes};
}

// All the lanes of a row make the calls below together. This one swaps values between lanes whose indices
// differ in the bit `distance`.
template <typename Value>
LOOP_FUNCTION Value lanes_swap(Lane lane, Value value, int distance) {
    return __shfl_xor_sync(ALL_LANES >> (WARP - lane.count) << (threadIdx.x % WARP - lane.index), value,
                           distance);
}

template <typename Value, typename Combine>
LOOP_FUNCTION Value combine_lanes(Lane lane, Value value, Combine combine) {
    for (int distance = lane.count / 2; distance; distance /= 2)
        value = combine(value, lanes_swap(lane, value, distance));
    return value;
}

// Every lane gets the same bits.
LOOP_FUNCTION double lanes_sum(Lane lane, double value) {
    return combine_lanes(lane, value, [](double x, double y) { return x + y; });
}

template <typename Value>
LOOP_FUNCTION Value lanes_max(Lane lane, Value value) {
    return combine_lanes(lane, value, [](Value x, Value y) { return x > y ? x : y; });
}

#else

LOOP_FUNCTION Lane lane_of(int64_t turn, int lanes) {
    (void)lanes;
    return (Lane){turn, 0, 1};
}

#define lanes_swap(lane, value, distance) (value)
#define lanes_sum(lane, value) (value)
#define lanes_max(lane, value) (value)

#endif
