// Ways for a kernel to start its work early.
#pragma once

#include "runtime/gpu.cuh"

// In a chained kernel, this comes before any access to memory that other kernels change or read.
static __device__ __forceinline__ void follow_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Asks the L2 cache for the line that holds `address`.
static __device__ __forceinline__ void prefetch(const void *address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
    (void)address;
}

// A copy from global memory that holds no register while it is on its way.
template <typename Item>
static __device__ __forceinline__ void begin_copy_to_shared(Item *to, const Item *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"((unsigned)__cvta_generic_to_shared(to)),
                 "l"(from), "n"(sizeof(Item))
                 : "memory");
#else
    *to = __ldg(from);
#endif
}

// The same for data that is read once, which the caches needn't keep.
static __device__ __forceinline__ void begin_streaming_to_shared(uint4 *to, const uint4 *from) {
#if __CUDA_ARCH__ >= 800
    unsigned long long policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(
                     (unsigned)__cvta_generic_to_shared(to)),
                 "l"(from), "l"(policy)
                 : "memory");
#else
    *to = __ldcs(from);
#endif
}

// Waits for this thread's copies.
static __device__ __forceinline__ void finish_copies_to_shared() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
