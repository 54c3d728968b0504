// CUDA's language extensions and intrinsics. Threads are fibers that switch only inside these calls, so
// atomics are plain arithmetic.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <type_traits>

#ifdef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time, and thread-local storage is a range that the emulator can poison.
#define __shared__ thread_local
#define DYNAMIC_SHARED(name) unsigned char *const name = emulated_dynamic_shared
#endif

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
};

#define EMULATED_VECTORS(name, Item)                                                                         \
    struct alignas(2 * sizeof(Item)) name##2 {                                                               \
        Item x, y;                                                                                           \
    };                                                                                                       \
    struct alignas(sizeof(Item) < 4 ? 4 * sizeof(Item) : 16) name##4 {                                       \
        Item x, y, z, w;                                                                                     \
    };                                                                                                       \
    inline name##2 make_##name##2(Item x, Item y) {                                                          \
        return {x, y};                                                                                       \
    }                                                                                                        \
    inline name##4 make_##name##4(Item x, Item y, Item z, Item w) {                                          \
        return {x, y, z, w};                                                                                 \
    }

EMULATED_VECTORS(char, signed char)
EMULATED_VECTORS(uchar, unsigned char)
EMULATED_VECTORS(short, short)
EMULATED_VECTORS(ushort, unsigned short)
EMULATED_VECTORS(int, int)
EMULATED_VECTORS(uint, unsigned)
EMULATED_VECTORS(longlong, long long)
EMULATED_VECTORS(ulonglong, unsigned long long)
EMULATED_VECTORS(float, float)
EMULATED_VECTORS(double, double)

enum class WarpCall { SYNC, SHUFFLE, BALLOT, MATCH, ADD, MIN, MAX, OR };
constexpr int warpSize = 32;

extern dim3 threadIdx, blockIdx, blockDim, gridDim;
extern unsigned char *emulated_dynamic_shared;
extern volatile bool emulated_in_atomic;

// Waits for the lanes in `mask`, and returns this lane's result.
uint64_t emulated_warp_call(WarpCall call, unsigned mask, uint64_t value, unsigned source_lane = 0);

// Barriers

int __syncthreads_count(int predicate);
void __nanosleep(unsigned nanoseconds);
long long clock64();

inline void __syncthreads() {
    __syncthreads_count(0);
}
inline int __syncthreads_or(int predicate) {
    return __syncthreads_count(predicate) != 0;
}
inline int __syncthreads_and(int predicate) {
    return __syncthreads_count(!predicate) == 0;
}
inline void __syncwarp(unsigned mask = ~0U) {
    emulated_warp_call(WarpCall::SYNC, mask, 0);
}
inline void __threadfence() {
    __asm__ volatile("" ::: "memory");
}
inline void __threadfence_block() {
    __threadfence();
}
inline void __threadfence_system() {
    __threadfence();
}
inline void __trap() {
    abort();
}

// Bits

template <typename To, typename From>
To emulated_bits(From from) {
    To to{};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline long long __double_as_longlong(double value) {
    return emulated_bits<long long>(value);
}
inline double __longlong_as_double(long long bits) {
    return emulated_bits<double>(bits);
}
inline int __float_as_int(float value) {
    return emulated_bits<int>(value);
}
inline unsigned __float_as_uint(float value) {
    return emulated_bits<unsigned>(value);
}
inline float __int_as_float(int bits) {
    return emulated_bits<float>(bits);
}
inline float __uint_as_float(unsigned bits) {
    return emulated_bits<float>(bits);
}
inline long long __double2ll_rn(double value) {
    return __builtin_llrint(value);
}
inline int __double2loint(double value) {
    return emulated_bits<int>(value);
}
inline int __double2hiint(double value) {
    return (int)(__double_as_longlong(value) >> 32);
}
inline double __hiloint2double(int high, int low) {
    return emulated_bits<double>(make_int2(low, high));
}
inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}
inline int __popcll(unsigned long long bits) {
    return __builtin_popcountll(bits);
}
inline int __clz(int bits) {
    return bits ? __builtin_clz((unsigned)bits) : 32;
}
inline int __clzll(long long bits) {
    return bits ? __builtin_clzll((unsigned long long)bits) : 64;
}
inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}
inline int __ffsll(long long bits) {
    return __builtin_ffsll(bits);
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return (unsigned)((uint64_t)a * b >> 32);
}

// Arithmetic

template <typename A, typename B>
std::common_type_t<A, B> min(A a, B b) {
    using Common = std::common_type_t<A, B>;
    return (Common)b < (Common)a || isnan((double)a) ? (Common)b : (Common)a;
}

template <typename A, typename B>
std::common_type_t<A, B> max(A a, B b) {
    using Common = std::common_type_t<A, B>;
    return (Common)b > (Common)a || isnan((double)a) ? (Common)b : (Common)a;
}

// Keeps the compiler from fusing this value into the next operation.
template <typename Real>
Real emulated_rounded(Real value) {
    volatile Real stored = value;
    return stored;
}

inline double __dmul_rn(double a, double b) {
    return emulated_rounded(a * b);
}
inline double __dadd_rn(double a, double b) {
    return emulated_rounded(a) + emulated_rounded(b);
}
inline float __fmul_rn(float a, float b) {
    return emulated_rounded(a * b);
}
inline float __fadd_rn(float a, float b) {
    return emulated_rounded(a) + emulated_rounded(b);
}
inline double __fma_rn(double a, double b, double c) {
    return fma(a, b, c);
}
inline float __fmaf_rn(float a, float b, float c) {
    return fmaf(a, b, c);
}
inline double rsqrt(double value) {
    return 1 / sqrt(value);
}

// Warps

template <typename Item>
auto __shfl_sync(unsigned mask, Item value, int lane, int width = warpSize) {
    static_assert(std::is_arithmetic_v<Item> || std::is_enum_v<Item>, "only numbers are shuffled");
    const unsigned source = (threadIdx.x % warpSize & -width) | (lane & (width - 1));
    const uint64_t bits = emulated_bits<uint64_t>(+value);
    return emulated_bits<decltype(+value)>(emulated_warp_call(WarpCall::SHUFFLE, mask, bits, source));
}

template <typename Item>
auto __shfl_up_sync(unsigned mask, Item value, unsigned delta, int width = warpSize) {
    const unsigned lane = threadIdx.x % width;
    return __shfl_sync(mask, value, lane >= delta % warpSize ? lane - delta % warpSize : lane, width);
}

template <typename Item>
auto __shfl_down_sync(unsigned mask, Item value, unsigned delta, int width = warpSize) {
    const int lane = threadIdx.x % width, source = lane + delta % warpSize;
    return __shfl_sync(mask, value, source < width ? source : lane, width);
}

template <typename Item>
auto __shfl_xor_sync(unsigned mask, Item value, int flipped, int width = warpSize) {
    const int lane = threadIdx.x % warpSize, source = (lane ^ flipped) % warpSize;
    return __shfl_sync(mask, value, source / width <= lane / width ? source : lane);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    return (unsigned)emulated_warp_call(WarpCall::BALLOT, mask, predicate != 0);
}

inline int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}
inline int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename Item>
unsigned __match_any_sync(unsigned mask, Item value) {
    return (unsigned)emulated_warp_call(WarpCall::MATCH, mask, emulated_bits<uint64_t>(value));
}

#define EMULATED_REDUCTION(name, call, Item)                                                                 \
    inline Item name(unsigned mask, Item value) {                                                            \
        return (Item)emulated_warp_call(call, mask, (int64_t)value);                                         \
    }

EMULATED_REDUCTION(__reduce_add_sync, WarpCall::ADD, int)
EMULATED_REDUCTION(__reduce_add_sync, WarpCall::ADD, unsigned)
EMULATED_REDUCTION(__reduce_min_sync, WarpCall::MIN, int)
EMULATED_REDUCTION(__reduce_min_sync, WarpCall::MIN, unsigned)
EMULATED_REDUCTION(__reduce_max_sync, WarpCall::MAX, int)
EMULATED_REDUCTION(__reduce_max_sync, WarpCall::MAX, unsigned)
EMULATED_REDUCTION(__reduce_or_sync, WarpCall::OR, unsigned)

// Memory

#define EMULATED_LOAD(name)                                                                                  \
    template <typename Item>                                                                                 \
    Item name(const Item *at) {                                                                              \
        return *at;                                                                                          \
    }
#define EMULATED_STORE(name)                                                                                 \
    template <typename Item>                                                                                 \
    void name(Item *at, std::remove_cv_t<Item> value) {                                                      \
        *at = value;                                                                                         \
    }

EMULATED_LOAD(__ldg)
EMULATED_LOAD(__ldca)
EMULATED_LOAD(__ldcg)
EMULATED_LOAD(__ldcs)
EMULATED_LOAD(__ldcv)
EMULATED_LOAD(__ldlu)
EMULATED_STORE(__stcg)
EMULATED_STORE(__stcs)
EMULATED_STORE(__stwt)

// While one exists, accesses are not races.
struct EmulatedAtomic {
    EmulatedAtomic() { emulated_in_atomic = true, __threadfence(); }
    ~EmulatedAtomic() { __threadfence(), emulated_in_atomic = false; }
};

// Integers only: floating-point atomics would make results depend on timing.
#define EMULATED_ATOMIC(name, updated)                                                                       \
    template <typename Item>                                                                                 \
    __attribute__((no_sanitize("signed-integer-overflow"))) Item name(Item *at,                              \
                                                                      std::remove_cv_t<Item> value) {        \
        static_assert(std::is_integral_v<Item>);                                                             \
        const EmulatedAtomic scope;                                                                          \
        const Item old = *at;                                                                                \
        *at = updated;                                                                                       \
        return old;                                                                                          \
    }

EMULATED_ATOMIC(atomicAdd, old + value)
EMULATED_ATOMIC(atomicSub, old - value)
EMULATED_ATOMIC(atomicExch, value)
EMULATED_ATOMIC(atomicMin, min(old, value))
EMULATED_ATOMIC(atomicMax, max(old, value))
EMULATED_ATOMIC(atomicOr, old | value)
EMULATED_ATOMIC(atomicAnd, (old & value))
EMULATED_ATOMIC(atomicXor, old ^ value)
EMULATED_ATOMIC(atomicInc, old >= value ? 0 : old + 1)

template <typename Item>
Item atomicCAS(Item *at, std::remove_cv_t<Item> expected, std::remove_cv_t<Item> value) {
    const EmulatedAtomic scope;
    const Item old = *at;
    *at = old == expected ? value : old;
    return old;
}
