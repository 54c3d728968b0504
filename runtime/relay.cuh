// A block passes a number to a higher-numbered block through a slot. The number is its own flag: an empty
// slot holds all ones, a NaN that is never posted. Blocks start in order, so the wait always ends.
#pragma once

#include "runtime/gpu.cuh"

typedef unsigned long long Slot;
constexpr Slot EMPTY_SLOT = ~0ULL;

static inline Slot *slots_create(Device *device, int64_t count) {
    Slot *slots = (Slot *)device_alloc(device, count, sizeof(Slot));
    device_fill(device, slots, 0xff, (size_t)count * sizeof(Slot));
    return slots;
}

// Called in every spin loop. Real blocks run side by side, but emulated ones must take turns.
static __device__ __forceinline__ void let_others_run() {
#ifdef CGSOLVE_EMULATED
    __nanosleep(0);
#endif
}

static __device__ __forceinline__ void post(Slot *slot, double value) {
    const Slot bits = (Slot)__double_as_longlong(value);
    *(volatile Slot *)slot = bits == EMPTY_SLOT ? bits >> 1 : bits;
}

// This thread's share of the sum of `count` slots, which `threads` threads wait for and leave empty.
static __device__ __forceinline__ double take_slots(Slot *slots, int count, int thread, int threads) {
    constexpr int IN_FLIGHT = 8;
    volatile Slot *shared = slots;
    double sum = 0;
    for (int first = thread; first < count; first += IN_FLIGHT * threads) {
        Slot bits[IN_FLIGHT];
#pragma unroll
        for (int j = 0; j < IN_FLIGHT; j++)
            bits[j] = first + j * threads < count ? shared[first + j * threads] : 0;
#pragma unroll
        for (int j = 0; j < IN_FLIGHT; j++) {
            const int at = first + j * threads;
            for (; bits[j] == EMPTY_SLOT; bits[j] = shared[at])
                let_others_run();
            if (at < count)
                slots[at] = EMPTY_SLOT;
            sum += __longlong_as_double((long long)bits[j]);
        }
    }
    return sum;
}
