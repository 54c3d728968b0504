// Integer atomics for loop bodies. Each returns the old value.
#pragma once

#include "runtime/portable.h"

#ifdef __CUDACC__

static __device__ __forceinline__ int32_t atomic_add32(int32_t *at, int32_t value) {
    return atomicAdd(at, value);
}

static __device__ __forceinline__ int32_t atomic_min32(int32_t *at, int32_t value) {
    return atomicMin(at, value);
}

static __device__ __forceinline__ int32_t atomic_or32(int32_t *at, int32_t value) {
    return atomicOr(at, value);
}

static __device__ __forceinline__ int64_t atomic_add64(int64_t *at, int64_t value) {
    return (int64_t)atomicAdd((unsigned long long *)at, (unsigned long long)value);
}

// Few turns change an extreme, and atomics on one address take turns, so these two look first.
static __device__ __forceinline__ int64_t atomic_max64(int64_t *at, int64_t value) {
    const int64_t old = *(volatile int64_t *)at;
    return old >= value ? old : atomicMax((long long *)at, (long long)value);
}

static __device__ __forceinline__ int64_t atomic_min64(int64_t *at, int64_t value) {
    const int64_t old = *(volatile int64_t *)at;
    return old <= value ? old : atomicMin((long long *)at, (long long)value);
}

#else

PORTABLE int32_t atomic_add32(int32_t *at, int32_t value) {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}

PORTABLE int32_t atomic_min32(int32_t *at, int32_t value) {
    int32_t old = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (old > value &&
           !__atomic_compare_exchange_n(at, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return old;
}

PORTABLE int32_t atomic_or32(int32_t *at, int32_t value) {
    return __atomic_fetch_or(at, value, __ATOMIC_RELAXED);
}

PORTABLE int64_t atomic_add64(int64_t *at, int64_t value) {
    return __atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}

PORTABLE int64_t atomic_max64(int64_t *at, int64_t value) {
    int64_t old = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (old < value &&
           !__atomic_compare_exchange_n(at, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return old;
}

PORTABLE int64_t atomic_min64(int64_t *at, int64_t value) {
    int64_t old = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (old > value &&
           !__atomic_compare_exchange_n(at, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    return old;
}

#endif
