// Which device, and which ranks, a handle runs on.
#include <stdio.h>
#include <stdlib.h>

#include "runtime/memory.h"
#include "runtime/ranks/collectives.h"
#include "runtime/threads.h"
#include "solver/api/arguments.h"
#include "solver/api/context.h"

// The first choice in `options` that only a GPU can honour, or NULL.
static const char *gpu_only_choice(const cgsolve_options *options) {
    if (options->blas == CGSOLVE_BLAS_CUBLAS)
        return "cuBLAS";
    return options->spmv == CGSOLVE_SPMV_CUSPARSE ? "cuSPARSE" : NULL;
}

static Device *open_gpu(const cgsolve_options *options, Error *error) {
    Device *lent = options->context && !has_several_ranks(options) ? options->context->gpu : NULL;
    if (!lent || lent->gpu.index != options->gpu_index)
        return device_open_gpu(options->gpu_index, options->threads, error);
    lent->threads = threads_or_all(options->threads);
    return lent;
}

static Device *choose_device(const cgsolve_options *options, Error *no_gpu, Error *error) {
    const char *gpu_only = gpu_only_choice(options);
    if (options->device != CGSOLVE_DEVICE_CPU) {
        Device *gpu = open_gpu(options, no_gpu);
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

int threads_on(const Ranks *ranks, int64_t threads) {
    return threads || !ranks || getenv("OMP_NUM_THREADS")
               ? (int)threads
               : (int)max64(1, threads_or_all(0) / ranks->core_sharers);
}

// The ranks on one machine take its cards in turn, and share its cores.
static cgsolve_options options_of_rank(const cgsolve_options *given) {
    cgsolve_options options = *given;
    if (!has_several_ranks(given))
        return options;
    const int cards = options.device == CGSOLVE_DEVICE_CPU ? 0 : device_count_gpus();
    if (cards > 0 && options.gpu_index < cards)
        options.gpu_index = (options.gpu_index + given->ranks->place) % cards;
    options.threads = threads_on(given->ranks, options.threads);
    return options;
}

Device *open_device(const cgsolve_options *options, cgsolve_device_info *info, Error *error) {
    Error no_gpu = {0};
    const cgsolve_options own = options_of_rank(options);
    Device *device = choose_device(&own, &no_gpu, error);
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

void close_device(Device *device, const cgsolve_options *options) {
    if (!options->context || options->context->gpu != device)
        device_close(device);
}

cgsolve_status cgsolve_context_create(const cgsolve_options *options, cgsolve_device_info *info,
                                      cgsolve_context **context, cgsolve_error *out) {
    if (!context)
        return refuse_null("context", out);
    *context = NULL;
    Error error = {0};
    cgsolve_context *made = host_zeroed(&error, 1, sizeof *made);
    cgsolve_device_info found;
    Device *device = NULL;
    if (made && read_options(options, &made->options, &error)) {
        made->options.context = NULL;
        device = open_device(&made->options, &found, &error);
    }
    if (!device) {
        free(made);
        return report_error(&error, out);
    }
    write_sized(info, &found, sizeof found);
    if (device->is_gpu)
        made->gpu = device;
    else
        device_close(device);
    *context = made;
    return report_error(&error, out);
}

void cgsolve_context_destroy(cgsolve_context *context) {
    if (context)
        device_close(context->gpu);
    free(context);
}

void cgsolve_ranks_destroy(cgsolve_ranks *ranks) {
    ranks_release(ranks);
}

cgsolve_status cgsolve_ranks_agree(cgsolve_ranks *ranks, cgsolve_error *own) {
    Error error = {0};
    if (!own)
        fail(&error, STATUS_BAD_ARGUMENT, "error is NULL");
    else if (own->status != CGSOLVE_OK &&
             check_range(&error, "the error's ", "status", own->status, CGSOLVE_CALLBACK_FAILED))
        fail(&error, (Status)own->status, "%.*s", (int)sizeof own->message - 1, own->message);
    return report_agreed(ranks_of_caller(ranks, &error), &error, own);
}

cgsolve_status cgsolve_device_probe(const cgsolve_options *options, cgsolve_device_info *info,
                                    cgsolve_error *error) {
    cgsolve_context *context = NULL;
    const cgsolve_status status = cgsolve_context_create(options, info, &context, error);
    cgsolve_context_destroy(context);
    return status;
}
