// A build without CUDA runs batches on the CPU only.
#include "solver/engines/batch/launch.h"

#ifndef CGSOLVE_CUDA

BatchTiles *batch_tiles_create(Device *device, const Csr *pattern) {
    (void)device, (void)pattern;
    return NULL;
}

void batch_tiles_destroy(Device *device, BatchTiles *tiles) {
    (void)device, (void)tiles;
}

int batch_gpu_slots(const BatchTiles *tiles) {
    (void)tiles;
    return 0;
}

void batch_run_on_gpu(Device *device, const BatchTiles *tiles, const BatchLaunch *arguments, int slots) {
    (void)device, (void)tiles, (void)arguments, (void)slots;
}

#endif
