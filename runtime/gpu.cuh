// Checked CUDA calls and kernel launches.
#pragma once

#include <cuda_runtime.h>

#include "runtime/device.h"

enum { WARP = 32 };
constexpr unsigned ALL_LANES = 0xffffffffU;

// Records a failed call in the device's error. Returns whether the call succeeded.
bool cuda_succeeded(Device *device, cudaError_t status, const char *call);

// Makes the call unless the device has failed already.
#define CUDA_CALL(device, call) (device_ok(device) && cuda_succeeded(device, call, #call))

static inline cudaStream_t stream_of(const Device *device) {
    return (cudaStream_t)device->stream;
}

// Declares the block's dynamic shared memory as `unsigned char *name`.
#ifndef DYNAMIC_SHARED
#define DYNAMIC_SHARED(name) extern __shared__ __align__(16) unsigned char name[]
#endif

#ifdef __CUDACC__
static __device__ __forceinline__ int64_t thread_index() {
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}
#endif

enum LaunchKind {
    LAUNCH_PLAIN,
    LAUNCH_CHAINED,     // may start while the kernel before it ends, so it must call follow_earlier_kernel()
    LAUNCH_COOPERATIVE, // all blocks run at once
};

template <typename... Parameters, typename... Arguments>
static void launch_as(Device *device, LaunchKind kind, void (*kernel)(Parameters...), int64_t blocks,
                      int threads, size_t shared_bytes, Arguments... arguments) {
    cudaLaunchAttribute attribute = {};
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((unsigned)blocks);
    config.blockDim = dim3((unsigned)threads);
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream_of(device);
    config.attrs = &attribute;
    if (kind == LAUNCH_COOPERATIVE) {
        attribute.id = cudaLaunchAttributeCooperative;
        attribute.val.cooperative = 1;
        config.numAttrs = 1;
    }
    // Code for an earlier architecture has no wait in follow_earlier_kernel(), whichever card runs it.
    if (kind == LAUNCH_CHAINED && device->gpu.code_capability >= 90) {
        attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attribute.val.programmaticStreamSerializationAllowed = 1;
        config.numAttrs = 1;
    }
    if (blocks > 0)
        (void)CUDA_CALL(device, cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <typename... Parameters, typename... Arguments>
static void launch(Device *device, void (*kernel)(Parameters...), int64_t blocks, int threads,
                   size_t shared_bytes, Arguments... arguments) {
    launch_as(device, LAUNCH_PLAIN, kernel, blocks, threads, shared_bytes, arguments...);
}

// Lets `kernel` take all the dynamic shared memory that the card allows. The limit is shared by every
// handle in the process, so it is never set lower.
template <typename... Parameters>
static void allow_all_shared_memory(Device *device, void (*kernel)(Parameters...)) {
    cudaFuncAttributes attributes = {};
    if (CUDA_CALL(device, cudaFuncGetAttributes(&attributes, kernel)))
        (void)CUDA_CALL(device,
                        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             (int)(device->gpu.shared_bytes - attributes.sharedSizeBytes)));
}
