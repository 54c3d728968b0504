// The GPU's stream: checked calls, waits, markers and graphs.
#include <string.h>

#include "runtime/gpu_state.cuh"
#include "runtime/ranks/nccl.h"

bool fail_in_call(Device *device, Status status, const char *call, const char *reason) {
    const char *end = call + strcspn(call, "(<"), *name = end;
    while (name > call && name[-1] != '>')
        name--;
    return fail(&device->error, status, "%.*s failed on GPU %d: %s", (int)(end - name), name,
                device->gpu.index, reason);
}

bool cuda_succeeded(Device *device, cudaError_t status, const char *call) {
    if (status == cudaSuccess)
        return true;
    (void)cudaGetLastError(); // or the next launch would report it again
    return fail_in_call(device, status == cudaErrorMemoryAllocation ? STATUS_NO_MEMORY : STATUS_DEVICE, call,
                        cudaGetErrorString(status));
}

bool outside_capture(Device *device, const char *action) {
    return !gpu_of(device)->capturing ||
           fail(&device->error, STATUS_DEVICE, "internal error: %s while a graph is captured", action);
}

void gpu_wait(Device *device) {
    if (!outside_capture(device, "a wait"))
        return;
    if (device->nccl)
        nccl_wait(device, nullptr);
    CUDA_RELEASE(device, cudaStreamSynchronize(stream_of(device)));
    gpu_of(device)->staging_used = 0;
}

void gpu_order_streams(Device *device, cudaStream_t first, cudaStream_t second) {
    if (first != second && CUDA_CALL(device, cudaEventRecord(gpu_of(device)->ordering, first)))
        (void)CUDA_CALL(device, cudaStreamWaitEvent(second, gpu_of(device)->ordering, 0));
}

// A Marker is a cudaEvent_t, and a Graph a cudaGraphExec_t.

Marker *gpu_marker_create(Device *device, bool timed) {
    cudaEvent_t event = NULL;
    const unsigned flags = timed ? cudaEventDefault : cudaEventDisableTiming;
    return CUDA_CALL(device, cudaEventCreateWithFlags(&event, flags)) ? (Marker *)event : NULL;
}

void gpu_marker_destroy(Device *device, Marker *marker) {
    CUDA_RELEASE(device, cudaEventDestroy((cudaEvent_t)marker));
}

void gpu_marker_record(Device *device, Marker *marker) {
    // Only as an external node can a captured event be waited for and timed after each launch.
    const unsigned flags = gpu_of(device)->capturing ? cudaEventRecordExternal : cudaEventRecordDefault;
    (void)CUDA_CALL(device, cudaEventRecordWithFlags((cudaEvent_t)marker, stream_of(device), flags));
}

void gpu_marker_wait(Device *device, Marker *marker) {
    if (device->nccl)
        nccl_wait(device, marker);
    (void)CUDA_CALL(device, cudaEventSynchronize((cudaEvent_t)marker));
}

double gpu_marker_seconds(Device *device, Marker *from, Marker *to) {
    float milliseconds = 0;
    (void)CUDA_CALL(device, cudaEventElapsedTime(&milliseconds, (cudaEvent_t)from, (cudaEvent_t)to));
    return 1e-3 * milliseconds;
}

void graph_begin(Device *device) {
    if (!device->is_gpu)
        fail(&device->error, STATUS_DEVICE, "internal error: only a GPU captures graphs");
    // The thread-local mode leaves other threads free to allocate meanwhile.
    else if (CUDA_CALL(device, cudaStreamBeginCapture(stream_of(device), cudaStreamCaptureModeThreadLocal)))
        gpu_of(device)->capturing = true;
}

Graph *graph_end(Device *device) {
    if (!device->is_gpu || !gpu_of(device)->capturing)
        return NULL;
    gpu_of(device)->capturing = false;
    cudaGraph_t captured = NULL;
    cudaGraphExec_t graph = NULL;
    const cudaError_t status = cudaStreamEndCapture(stream_of(device), &captured);
    gpu_of(device)->capture_spoiled = status == cudaErrorStreamCaptureInvalidated;
    cuda_succeeded(device, status, "cudaStreamEndCapture");
    const bool made = CUDA_CALL(device, cudaGraphInstantiateWithFlags(&graph, captured, 0));
    if (captured)
        CUDA_RELEASE(device, cudaGraphDestroy(captured));
    if (!made)
        return NULL;
    // Otherwise the first launch would pay for this.
    if (CUDA_CALL(device, cudaGraphUpload(graph, stream_of(device))))
        return (Graph *)graph;
    graph_destroy(device, (Graph *)graph);
    return NULL;
}

Graph *graph_capture(Device *device, void (*issue)(void *context), void *context) {
    constexpr int MOST_TRIES = 4;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        graph_begin(device);
        if (!device_ok(device))
            break;
        issue(context);
        Graph *graph = graph_end(device);
        if (!gpu_of(device)->capture_spoiled)
            return graph;
        device->error = Error{};
    }
    return NULL;
}

void graph_launch(Device *device, Graph *graph) {
    (void)CUDA_CALL(device, cudaGraphLaunch((cudaGraphExec_t)graph, stream_of(device)));
}

void graph_destroy(Device *device, Graph *graph) {
    if (graph)
        CUDA_RELEASE(device, cudaGraphExecDestroy((cudaGraphExec_t)graph));
}
