// Where arrays live and work runs: the host's threads, or one stream of one GPU.
//
// Errors are sticky. After the first failure every call here does nothing (allocations give NULL), except
// those that release something. Code may therefore issue many calls and ask device_ok() once, but it must
// ask before the host dereferences an allocation or trusts a download.
#pragma once

#include "runtime/progress.h"

BEGIN_C

typedef struct {
    int index;
    int capability;      // 90 for sm_90
    int code_capability; // what the kernels that run here were compiled for, which may be less
    int multiprocessors;
    size_t shared_bytes; // the most that one block can opt in to
    size_t cache_bytes;  // L2
    size_t memory_bytes;
    double peak_bandwidth; // bytes a second, from the memory clock and the bus width
    bool cooperative;
} GpuFacts;

typedef struct Device {
    Error error;
    bool is_gpu;
    int threads; // for host work, on either kind of device
    char name[256];
    GpuFacts gpu;
    void *stream; // a cudaStream_t, never the legacy default stream, so it can be captured
    size_t bytes_held, bytes_peak;
    Progress *progress; // while set, long work on the host repeats its last report, and may be cancelled
    struct cgsolve_ranks *ranks; // NULL unless the rows are shared out; see ranks/collectives.h
    struct Nccl *nccl;           // carries what those exchange, or else is NULL
    struct DeviceState *state;   // private to runtime/
} Device;

// `threads` of 0 means all cores. Both return NULL on failure, with the reason in `error`.
Device *device_open_cpu(int threads, Error *error);
Device *device_open_gpu(int index, int threads, Error *error);
void device_close(Device *device);
int device_count_gpus(void); // 0 without a driver

PORTABLE bool device_ok(const Device *device) {
    return device->error.status == STATUS_OK;
}

// For long work on the host: device_ok(), after giving the caller a chance to cancel.
static inline bool device_goes_on(Device *device) {
    Progress *progress = device->progress;
    return progress ? progress_goes_on(progress, progress->step, progress->done, &device->error)
                    : device_ok(device);
}

// Brackets a public call. Entering clears the error, makes the GPU current on this thread and orders our
// stream after the work in `caller_stream` (if `ordered`; NULL is the default stream). Leaving restores the
// thread's GPU.
void device_enter(Device *device, bool ordered, void *caller_stream);
void device_leave(Device *device);

// Makes `caller_stream` wait for the work issued so far, without blocking the host.
void device_hand_over(Device *device, void *caller_stream);

// Aligned to 64 bytes or more, and ordered on the stream: freeing needs no wait. GPU memory comes from a
// pool, so temporaries are cheap. A failure names the bytes needed and the bytes free.
void *device_alloc(Device *device, int64_t count, size_t size);
void *device_zeroed(Device *device, int64_t count, size_t size);
void *device_uploaded(Device *device, const void *host, int64_t count, size_t size);
void device_free(Device *device, void *block);

#define device_free_each(device, ...)                                                                        \
    do {                                                                                                     \
        void *const each[] = {__VA_ARGS__};                                                                  \
        for (size_t freed = 0; freed < sizeof each / sizeof *each; freed++)                                  \
            device_free(device, each[freed]);                                                                \
    } while (0)

// Gives the pool's unused memory back to the system. Waits for the stream.
void device_trim(Device *device);

// All that the device has. It doesn't vary with what is in use, so a decision that rests on it repeats.
size_t device_memory_limit(const Device *device);

// Fails, naming the bytes needed and the bytes free, unless `bytes` more fit on the device.
bool device_require(Device *device, size_t bytes, const char *purpose);

// The index of the GPU whose own memory `pointer` is in, or one of these. A CPU device can't tell, and says
// that all memory is the host's.
enum { HOST_MEMORY = -1, COMMON_MEMORY = -2 }; // pinned and managed memory are common to both
int device_locate(Device *device, const void *pointer);

// Queued on the stream.
void device_fill(Device *device, void *block, int byte, size_t bytes);
void device_copy(Device *device, void *to, const void *from, size_t bytes);

// For any host memory, which is free to reuse or read on return. Large copies go through a pinned ring that
// all threads fill.
void device_upload(Device *device, void *to, const void *host, size_t bytes);
bool device_download(Device *device, void *host, const void *from, size_t bytes);

// Pinned host memory, which device_copy() accepts on either side.
void *device_pinned_alloc(Device *device, size_t bytes);
void device_pinned_free(Device *device, void *block);

// Waits for the stream. Returns device_ok().
bool device_wait(Device *device);

// A point in the stream. On the CPU, work is complete once issued and a marker only notes the time.
typedef struct Marker Marker;
Marker *marker_create(Device *device, bool timed);
void marker_destroy(Device *device, Marker *marker);
void marker_record(Device *device, Marker *marker);
bool marker_wait(Device *device, Marker *marker);
double marker_seconds(Device *device, Marker *from, Marker *to); // waits for `to`

// GPU only: work issued between begin and end is captured as a CUDA graph. Always pair the two calls.
typedef struct Graph Graph;
void graph_begin(Device *device);
Graph *graph_end(Device *device);

// Captures what `issue` issues. Another thread that waits for the whole GPU spoils a capture, so this tries
// again. If it never succeeds, it returns NULL with no error, and the work must be issued call by call.
Graph *graph_capture(Device *device, void (*issue)(void *context), void *context);
void graph_launch(Device *device, Graph *graph);
void graph_destroy(Device *device, Graph *graph);

END_C
