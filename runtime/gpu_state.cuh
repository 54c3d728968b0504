// What a GPU device holds, and the parts of its back end. Private to runtime/.
#pragma once

#include "runtime/backend.h"
#include "runtime/gpu.cuh"

enum { RING_SLOTS = 4 };

// Two calls of the driver. The runtime can't put back a thread's context: it would create one instead.
struct Contexts {
    int (*get_current)(void **context);
    int (*set_current)(void *context);
    void *ours, *callers;
    int depth; // of device_enter
};

struct GpuState {
    Contexts contexts;
    cudaEvent_t ordering; // between our stream and a caller's
    bool capturing, capture_spoiled;
    cudaMemPool_t pool; // NULL where pools are unsupported

    char *staging;       // pinned, for small copies
    size_t staging_used; // by uploads that may still be in flight
    char *ring;          // pinned, from the first large copy on
    cudaEvent_t ring_done[RING_SLOTS];

    struct Libraries *libraries;
};

static inline GpuState *gpu_of(const Device *device) {
    return device->state->gpu;
}

// Makes a call that releases something, which must happen even after a failure.
#define CUDA_RELEASE(device, call) ((void)cuda_succeeded(device, call, #call))

// Records that `call`, the text of a call, failed. Returns false.
bool fail_in_call(Device *device, Status status, const char *call, const char *reason);

// Fails unless the device is outside a capture, where `action` would be replayed or is illegal.
bool outside_capture(Device *device, const char *action);

// Waits for the stream, even after a failure.
void gpu_wait(Device *device);

// gpu_memory.cu
void open_pool(Device *device);
void close_pool(Device *device);
void *gpu_allocate(Device *device, size_t bytes);
void gpu_release(Device *device, void *block);
void *gpu_allocate_pinned(Device *device, size_t bytes);
void gpu_release_pinned(Device *device, void *block);
void gpu_trim(Device *device);
size_t gpu_free_bytes(Device *device);
int gpu_locate(Device *device, const void *pointer);

// gpu_transfer.cu
void open_transfers(Device *device);
void close_transfers(Device *device);
void gpu_fill(Device *device, void *block, int byte, size_t bytes);
void gpu_copy(Device *device, void *to, const void *from, size_t bytes);
void gpu_upload(Device *device, void *to, const void *host, size_t bytes);
void gpu_download(Device *device, void *host, const void *from, size_t bytes);

// gpu_stream.cu
void gpu_order_streams(Device *device, cudaStream_t first, cudaStream_t second);
Marker *gpu_marker_create(Device *device, bool timed);
void gpu_marker_destroy(Device *device, Marker *marker);
void gpu_marker_record(Device *device, Marker *marker);
void gpu_marker_wait(Device *device, Marker *marker);
double gpu_marker_seconds(Device *device, Marker *from, Marker *to);

// libraries.cu
void close_libraries(Device *device);

// Takes a copy that has all of `functions`, which end with NULL, and prefers one that the process has
// already. It stays loaded, since loading is slow.
void *load_library(Error *error, const char *name, int major, const char *const *functions);
