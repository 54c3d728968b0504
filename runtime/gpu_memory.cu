// GPU and pinned memory. Each device has a pool of its own, so it never disturbs the caller's.
#include "runtime/gpu_state.cuh"
#include "runtime/memory.h"

void open_pool(Device *device) {
    int supported = 0;
    if (!CUDA_CALL(device,
                   cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device->gpu.index)) ||
        !supported)
        return;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device->gpu.index;
    cudaMemPool_t pool = NULL;
    if (cudaMemPoolCreate(&pool, &properties) != cudaSuccess) {
        (void)cudaGetLastError(); // a pool reserves much address space, which a limit may forbid
        return;
    }
    gpu_of(device)->pool = pool;
    uint64_t keep_everything = UINT64_MAX;
    (void)CUDA_CALL(device, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));
}

void close_pool(Device *device) {
    for (int64_t i = 0; i < device->state->block_count; i++)
        gpu_release(device, device->state->blocks[i].start);
    if (!gpu_of(device)->pool)
        return;
    gpu_wait(device);
    CUDA_RELEASE(device, cudaMemPoolDestroy(gpu_of(device)->pool));
}

void gpu_trim(Device *device) {
    gpu_wait(device);
    if (gpu_of(device)->pool)
        CUDA_RELEASE(device, cudaMemPoolTrimTo(gpu_of(device)->pool, 0));
}

size_t gpu_free_bytes(Device *device) {
    size_t free_bytes = 0, total = 0;
    uint64_t reserved = 0, used = 0;
    (void)CUDA_CALL(device, cudaMemGetInfo(&free_bytes, &total));
    cudaMemPool_t pool = gpu_of(device)->pool;
    if (pool &&
        CUDA_CALL(device, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved)))
        (void)CUDA_CALL(device, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    return free_bytes + (reserved > used ? reserved - used : 0);
}

int gpu_locate(Device *device, const void *pointer) {
    cudaPointerAttributes attributes = {};
    if (!CUDA_CALL(device, cudaPointerGetAttributes(&attributes, pointer)) ||
        attributes.type == cudaMemoryTypeUnregistered)
        return HOST_MEMORY;
    return attributes.type == cudaMemoryTypeDevice ? attributes.device : COMMON_MEMORY;
}

static cudaError_t try_to_allocate(Device *device, void **block, size_t bytes) {
    cudaMemPool_t pool = gpu_of(device)->pool;
    const cudaError_t status =
        pool ? cudaMallocFromPoolAsync(block, bytes, pool, stream_of(device)) : cudaMalloc(block, bytes);
    if (status != cudaSuccess)
        (void)cudaGetLastError();
    return status;
}

void *gpu_allocate(Device *device, size_t bytes) {
    if (!outside_capture(device, "an allocation"))
        return NULL;
    void *block = NULL;
    cudaError_t status = try_to_allocate(device, &block, bytes);
    if (status == cudaErrorMemoryAllocation) {
        // The pool may hold enough, but in pieces.
        gpu_trim(device);
        status = try_to_allocate(device, &block, bytes);
    }
    if (status == cudaErrorMemoryAllocation)
        fail_for_memory(&device->error, "GPU", NULL, bytes, gpu_free_bytes(device));
    return cuda_succeeded(device, status, "allocation") ? block : NULL;
}

void gpu_release(Device *device, void *block) {
    if (!outside_capture(device, "a release"))
        return;
    if (gpu_of(device)->pool) {
        CUDA_RELEASE(device, cudaFreeAsync(block, stream_of(device)));
    } else {
        gpu_wait(device);
        CUDA_RELEASE(device, cudaFree(block));
    }
}

void *gpu_allocate_pinned(Device *device, size_t bytes) {
    void *block = NULL;
    const cudaError_t status = cudaHostAlloc(&block, bytes, cudaHostAllocDefault);
    if (status == cudaErrorMemoryAllocation)
        fail_for_refusal(&device->error, "pinned buffers", bytes);
    return cuda_succeeded(device, status, "cudaHostAlloc") ? block : NULL;
}

void gpu_release_pinned(Device *device, void *block) {
    gpu_wait(device);
    CUDA_RELEASE(device, cudaFreeHost(block));
}
