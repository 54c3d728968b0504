// Opens and closes a GPU, and makes it current for the length of a call.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/gpu_state.cuh"
#include "runtime/memory.h"

static void enter(Device *device, bool ordered, void *caller_stream) {
    Contexts *contexts = &gpu_of(device)->contexts;
    void *current = NULL;
    contexts->get_current(&current);
    if (contexts->depth++ == 0)
        contexts->callers = current;
    if ((!current || current != contexts->ours) && CUDA_CALL(device, cudaSetDevice(device->gpu.index)))
        contexts->get_current(&contexts->ours);
    if (ordered)
        gpu_order_streams(device, (cudaStream_t)caller_stream, stream_of(device));
}

static void leave(Device *device) {
    // After a failure nobody else waits, and queued work may still use the caller's arrays.
    if (!device_ok(device) && device->stream)
        gpu_wait(device);
    Contexts *contexts = &gpu_of(device)->contexts;
    if (contexts->depth == 0 || --contexts->depth > 0)
        return;
    // A thread without a context would take GPU 0 anyway, and keeping it makes the next entry free.
    if (contexts->callers != contexts->ours && (contexts->callers || device->gpu.index != 0))
        contexts->set_current(contexts->callers);
}

static void hand_over(Device *device, void *caller_stream) {
    gpu_order_streams(device, stream_of(device), (cudaStream_t)caller_stream);
}

static void close_gpu(Device *device) {
    GpuState *gpu = gpu_of(device);
    if (gpu && device->stream) {
        device_enter(device, false, NULL);
        graph_destroy(device, graph_end(device));
        gpu_wait(device);
        close_libraries(device);
        close_transfers(device);
        close_pool(device);
        if (gpu->ordering)
            CUDA_RELEASE(device, cudaEventDestroy(gpu->ordering));
        CUDA_RELEASE(device, cudaStreamDestroy(stream_of(device)));
        device->stream = NULL;
        device_leave(device);
    }
    free(gpu);
}

static const Backend GPU_BACKEND = {
    .memory_name = "GPU",
    .close = close_gpu,
    .enter = enter,
    .leave = leave,
    .hand_over = hand_over,
    .wait = gpu_wait,
    .allocate = gpu_allocate,
    .release = gpu_release,
    .allocate_pinned = gpu_allocate_pinned,
    .release_pinned = gpu_release_pinned,
    .trim = gpu_trim,
    .free_bytes = gpu_free_bytes,
    .locate = gpu_locate,
    .fill = gpu_fill,
    .copy = gpu_copy,
    .upload = gpu_upload,
    .download = gpu_download,
    .marker_create = gpu_marker_create,
    .marker_destroy = gpu_marker_destroy,
    .marker_record = gpu_marker_record,
    .marker_wait = gpu_marker_wait,
    .marker_seconds = gpu_marker_seconds,
};

int device_count_gpus(void) {
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return count;
    (void)cudaGetLastError();
    return 0;
}

static bool gpu_exists(int index, Error *error) {
    int count = 0, driver = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && index >= 0 && index < count)
        return true;
    (void)cudaGetLastError();
    if (status == cudaErrorStubLibrary || cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return fail(error, STATUS_DEVICE, "no NVIDIA driver is installed");
    if (status == cudaErrorInsufficientDriver)
        return fail(error, STATUS_DEVICE,
                    "the NVIDIA driver supports CUDA %d.%d, but this cgsolve was built with CUDA %d; "
                    "update the driver, or rebuild with an older toolkit",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        return fail(error, STATUS_DEVICE, "no NVIDIA GPU is visible%s",
                    getenv("CUDA_VISIBLE_DEVICES") ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    if (status != cudaSuccess)
        return fail(error, STATUS_DEVICE, "CUDA can't start: %s", cudaGetErrorString(status));
    return fail(error, STATUS_DEVICE, "there is no GPU %d: %d visible, numbered from 0", index, count);
}

static bool find_context_calls(Contexts *contexts, Error *error) {
    // The runtime has loaded the driver by now, and keeps it.
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (driver) {
        contexts->get_current = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent");
        contexts->set_current = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent");
        dlclose(driver);
    }
    return (contexts->get_current && contexts->set_current) ||
           fail(error, STATUS_DEVICE, "can't load the NVIDIA driver's libcuda.so.1");
}

// The memory clock is only used in reports, and some cards don't tell it.
static double peak_bandwidth(int index, int bus_bits) {
    int kilohertz = 0;
    if (cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, index) != cudaSuccess)
        (void)cudaGetLastError();
    return 2.0 * 1e3 * kilohertz * bus_bits / 8; // two transfers a cycle
}

static void read_facts(Device *device) {
    cudaDeviceProp card = {};
    GpuFacts *facts = &device->gpu;
    if (!CUDA_CALL(device, cudaGetDeviceProperties(&card, facts->index)))
        return;
    snprintf(device->name, sizeof device->name, "%s", card.name);
    facts->capability = 10 * card.major + card.minor;
    facts->multiprocessors = card.multiProcessorCount;
    facts->shared_bytes = card.sharedMemPerBlockOptin;
    facts->cache_bytes = (size_t)card.l2CacheSize;
    facts->memory_bytes = card.totalGlobalMem;
    facts->peak_bandwidth = peak_bandwidth(facts->index, card.memoryBusWidth);
    facts->cooperative = card.cooperativeLaunch;
}

static __global__ void probe_kernel() {}

static void check_that_kernels_run(Device *device) {
    if (!device_ok(device))
        return;
    cudaFuncAttributes attributes = {};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, probe_kernel);
    const int capability = device->gpu.capability;
    if (status != cudaSuccess && capability < 75)
        fail(&device->error, STATUS_DEVICE, "the %s (sm_%d) is too old: cgsolve needs sm_75 or later",
             device->name, capability);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
        status == cudaErrorUnsupportedPtxVersion)
        fail(&device->error, STATUS_DEVICE,
             "this cgsolve has no kernels for the %s (sm_%d); rebuild it with `make CUDA_ARCH=%d`",
             device->name, capability, capability);
    cuda_succeeded(device, status, "loading kernels");
    device->gpu.code_capability = attributes.ptxVersion;
}

static void start(Device *device) {
    device_enter(device, false, NULL);
    read_facts(device);
    check_that_kernels_run(device);
    cudaStream_t stream = NULL;
    if (CUDA_CALL(device, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)))
        device->stream = stream;
    gpu_of(device)->ordering = (cudaEvent_t)marker_create(device, false);
    open_pool(device);
    open_transfers(device);
    device_leave(device);
}

Device *device_open_gpu(int index, int threads, Error *error) {
    Device *device = gpu_exists(index, error) ? device_create(&GPU_BACKEND, threads, error) : NULL;
    if (!device)
        return NULL;
    device->is_gpu = true;
    device->gpu.index = index;
    device->state->gpu = (GpuState *)host_zeroed(&device->error, 1, sizeof(GpuState));
    if (device_ok(device) && find_context_calls(&gpu_of(device)->contexts, &device->error))
        start(device);
    if (device_ok(device))
        return device;
    fail(error, device->error.status, "%s", device->error.message);
    device_close(device);
    return NULL;
}
