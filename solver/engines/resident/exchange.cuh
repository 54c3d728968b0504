// How the resident engine's blocks pass numbers to each other.
#pragma once

#include "solver/engines/resident/launch.cuh"

static __device__ __forceinline__ Letter sealed(double value, unsigned exchange) {
    const unsigned long long stamp = (unsigned long long)exchange << 32;
    return Letter{stamp | (unsigned)__double2loint(value), stamp | (unsigned)__double2hiint(value)};
}

static __device__ __forceinline__ void send(Letter *box, double value, unsigned exchange) {
    const Letter letter = sealed(value, exchange);
#ifdef CGSOLVE_EMULATED
    *box = letter;
#else
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(box), "l"(letter.low),
                 "l"(letter.high));
#endif
}

// Starts a read. Several can be in flight before the first is opened.
static __device__ __forceinline__ Letter peek(const Letter *box) {
#ifdef CGSOLVE_EMULATED
    return *box;
#else
    Letter letter;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(letter.low), "=l"(letter.high)
                 : "l"(box));
    return letter;
#endif
}

static __device__ __forceinline__ bool belongs_to(const Letter &letter, unsigned exchange) {
    return (unsigned)(letter.low >> 32) == exchange && (unsigned)(letter.high >> 32) == exchange;
}

static __device__ __forceinline__ double content(const Letter &letter) {
    return __hiloint2double((int)(unsigned)letter.high, (int)(unsigned)letter.low);
}

// Reading a line of global memory while its letter is on the way only holds the letter up.
static __device__ __forceinline__ void wait_for_delivery() {
#ifdef __CUDA_ARCH__
    constexpr long long CYCLES = 500;
    for (const long long until = clock64() + CYCLES; clock64() < until;) {
    }
#endif
}
