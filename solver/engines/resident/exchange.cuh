// How the resident engine's blocks pass numbers to each other.
#pragma once

#include "solver/engines/resident/launch.cuh"

static __device__ __forceinline__ Message stamped(double value, unsigned exchange) {
    const unsigned long long stamp = (unsigned long long)exchange << 32;
    return Message{stamp | (unsigned)__double2loint(value), stamp | (unsigned)__double2hiint(value)};
}

static __device__ __forceinline__ void send(Message *box, double value, unsigned exchange) {
    const Message message = stamped(value, exchange);
#ifdef CGSOLVE_EMULATED
    *box = message;
#else
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(box), "l"(message.low),
                 "l"(message.high));
#endif
}

// Starts a read. Several can be in flight before the first is opened.
static __device__ __forceinline__ Message peek(const Message *box) {
#ifdef CGSOLVE_EMULATED
    return *box;
#else
    Message message;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(message.low), "=l"(message.high)
                 : "l"(box));
    return message;
#endif
}

static __device__ __forceinline__ bool belongs_to(const Message &message, unsigned exchange) {
    return (unsigned)(message.low >> 32) == exchange && (unsigned)(message.high >> 32) == exchange;
}

static __device__ __forceinline__ double content(const Message &message) {
    return __hiloint2double((int)(unsigned)message.high, (int)(unsigned)message.low);
}

// Reading a line of global memory while its message is on the way only holds the message up.
static __device__ __forceinline__ void wait_for_delivery() {
#ifdef __CUDA_ARCH__
    constexpr long long CYCLES = 500;
    for (const long long until = clock64() + CYCLES; clock64() < until;) {
    }
#endif
}
