// The calls that only a GPU answers, for a build that leaves CUDA out.
#include "runtime/device.h"

#ifndef CGSOLVE_CUDA

static void refuse(Error *error) {
    fail(error, STATUS_DEVICE, "this cgsolve was built without CUDA; rebuild it with nvcc on the PATH");
}

Device *device_open_gpu(int index, int threads, Error *error) {
    (void)index, (void)threads;
    refuse(error);
    return NULL;
}

int device_count_gpus(void) {
    return 0;
}

void graph_begin(Device *device) {
    refuse(&device->error);
}

Graph *graph_end(Device *device) {
    refuse(&device->error);
    return NULL;
}

Graph *graph_capture(Device *device, void (*issue)(void *context), void *context) {
    (void)issue, (void)context;
    graph_begin(device);
    return NULL;
}

void graph_launch(Device *device, Graph *graph) {
    (void)graph;
    refuse(&device->error);
}

void graph_destroy(Device *device, Graph *graph) {
    (void)device, (void)graph;
}

#endif
