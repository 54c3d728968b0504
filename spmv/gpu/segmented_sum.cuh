// Joins the fragments of rows that cross lanes.
#pragma once

#include "runtime/gpu.cuh"
#include "spmv/compensated.h"

template <typename Real>
static __device__ __forceinline__ Real from_earlier_lane(Real value, int distance) {
    return __shfl_up_sync(ALL_LANES, value, distance);
}

static __device__ __forceinline__ Complex from_earlier_lane(Complex value, int distance) {
    return {from_earlier_lane(value.re, distance), from_earlier_lane(value.im, distance)};
}

static __device__ __forceinline__ Compensated from_earlier_lane(Compensated value, int distance) {
    return {from_earlier_lane(value.sum, distance), from_earlier_lane(value.lost, distance),
            from_earlier_lane(value.slack, distance)};
}

static __device__ __forceinline__ void operator+=(Compensated &total, Compensated more) {
    total = compensated_add(total, more);
}

// Each lane gives `open`, its sum since the last row that ended in it, and whether one did. On return `open`
// includes the lanes before it in the same row, and the result is what those lanes hand to this one.
// It only ever adds fragments of one row, so a huge row can't spoil its neighbours. A ballot gives each
// lane's distance to the start of its row, which is the format's seg_offset.
template <typename Real>
static __device__ __forceinline__ Real segmented_sum(Real &open, bool ends_a_row) {
    const int lane = (int)threadIdx.x % WARP;
    const unsigned starts = __ballot_sync(ALL_LANES, ends_a_row) | 1U;
    const int reach = __clz((int)(starts << (WARP - 1 - lane)));
    unsigned gaps = ~starts; // runs of at least `distance` lanes that start no row
    for (int distance = 1; gaps; gaps &= gaps << distance, distance *= 2) {
        const Real earlier = from_earlier_lane(open, distance);
        if (distance <= reach)
            open += earlier;
    }
    const Real handed = from_earlier_lane(open, 1);
    return lane ? handed : Real{};
}
