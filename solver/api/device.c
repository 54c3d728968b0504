// Which device a handle runs on.
#include <stdio.h>

#include "solver/api/arguments.h"

// The first choice in `options` that only a GPU can honour, or NULL.
static const char *gpu_only_choice(const cgsolve_options *options) {
    if (options->blas == CGSOLVE_BLAS_CUBLAS)
        return "cuBLAS";
    return options->spmv == CGSOLVE_SPMV_CUSPARSE ? "cuSPARSE" : NULL;
}

static Device *choose_device(const cgsolve_options *options, Error *no_gpu, Error *error) {
    const char *gpu_only = gpu_only_choice(options);
    if (options->device != CGSOLVE_DEVICE_CPU) {
        Device *gpu = device_open_gpu(options->gpu_index, options->threads, no_gpu);
        if (gpu)
            return gpu;
    }
    if (options->device == CGSOLVE_DEVICE_GPU)
        fail(error, no_gpu->status, "the GPU can't be used: %s", no_gpu->message);
    else if (!gpu_only)
        return device_open_cpu(options->threads, error);
    else if (options->device == CGSOLVE_DEVICE_CPU)
        fail(error, STATUS_BAD_ARGUMENT, "%s runs only on a GPU, but the device is cpu", gpu_only);
    else
        fail(error, no_gpu->status, "%s needs a GPU: %s", gpu_only, no_gpu->message);
    return NULL;
}

Device *open_device(const cgsolve_options *options, cgsolve_device_info *info, Error *error) {
    Error no_gpu = {0};
    Device *device = choose_device(options, &no_gpu, error);
    if (!device || !info)
        return device;
    *info = (cgsolve_device_info){.size = sizeof *info,
                                  .device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU,
                                  .threads = device->threads,
                                  .memory_bytes = (int64_t)device->gpu.memory_bytes,
                                  .peak_bandwidth = device->gpu.peak_bandwidth};
    (void)snprintf(info->name, sizeof info->name, "%s", device->name);
    (void)snprintf(info->why_not_gpu, sizeof info->why_not_gpu, "%.*s", (int)sizeof info->why_not_gpu - 1,
                   no_gpu.message);
    return device;
}

cgsolve_status cgsolve_device_probe(const cgsolve_options *options, cgsolve_device_info *info,
                                    cgsolve_error *out) {
    Error error = {0};
    cgsolve_options full;
    cgsolve_device_info found;
    Device *device = read_options(options, &full, &error) ? open_device(&full, &found, &error) : NULL;
    if (device) {
        write_sized(info, &found, sizeof found);
        device_close(device);
    }
    return report_error(&error, out);
}
