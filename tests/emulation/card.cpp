// The emulated card: its properties and its errors.
#include <stdio.h>

#include <string>

#include "tests/emulation/emulator.h"

namespace emulator {

static thread_local cudaError_t last_error;

// A context is the address of one of these.
static char contexts[8];
static thread_local char *current_context;

std::unique_lock<std::recursive_mutex> lock() {
    static std::recursive_mutex mutex;
    return std::unique_lock(mutex);
}

long setting(const char *name, long otherwise) {
    const char *text = getenv((std::string("CGSOLVE_EMULATED_") + name).c_str());
    return text ? strtol(text, nullptr, 10) : otherwise;
}

int multiprocessors() {
    // Few, for speed, but together they hold the tests' resident systems.
    static const int count = (int)setting("SMS", multiprocessor().shared_bytes <= 64 << 10 ? 12 : 6);
    return count;
}

Multiprocessor multiprocessor() {
    switch (setting("CAPABILITY", 90)) {
    case 75: // T4, RTX 20
        return {1024, 16, 64 << 10, 0};
    case 80: // A100
        return {2048, 32, 164 << 10, 1 << 10};
    case 86: // RTX 30
        return {1536, 16, 100 << 10, 1 << 10};
    case 89:  // RTX 40
    case 120: // RTX 50
        return {1536, 24, 100 << 10, 1 << 10};
    default:
        return {2048, 32, 228 << 10, 1 << 10};
    }
}

cudaError_t refuse(cudaError_t status) {
    return last_error = status;
}

int get_context(void **context) {
    *context = current_context;
    return 0;
}

int set_context(void *context) {
    current_context = (char *)context;
    return 0;
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaGetLastError() {
    const cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *cudaGetErrorString(cudaError_t status) {
    switch (status) {
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid launch configuration";
    case cudaErrorInvalidResourceHandle:
        return "invalid handle, or an event that is untimed or was never recorded";
    case cudaErrorNotReady:
        return "not ready";
    case cudaErrorCooperativeLaunchTooLarge:
        return "too many blocks in a cooperative launch";
    case cudaErrorStreamCaptureUnsupported:
        return "not permitted during a capture";
    case cudaErrorStreamCaptureInvalidated:
        return "an earlier error ruined the capture";
    default:
        return "emulated error";
    }
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = (int)setting("DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int room, int device) {
    (void)snprintf(id, (size_t)room, "0000:%02x:00.0", device);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (setting("DRIVER", CUDART_VERSION) < CUDART_VERSION)
        return refuse(cudaErrorInsufficientDriver);
    *count = (int)min(setting("GPUS", 1), (long)sizeof contexts);
    return *count ? cudaSuccess : refuse(cudaErrorNoDevice);
}

cudaError_t cudaGetDevice(int *device) {
    *device = current_context ? (int)(current_context - contexts) : 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || device < 0 || device >= count)
        return refuse(cudaErrorInvalidDevice);
    current_context = contexts + device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *card, int) {
    *card = {};
    snprintf(card->name, sizeof card->name, "Emulated GPU");
    card->major = (int)setting("CAPABILITY", 90) / 10;
    card->minor = (int)setting("CAPABILITY", 90) % 10;
    card->multiProcessorCount = multiprocessors();
    card->l2CacheSize = 2 << 20;
    card->memoryBusWidth = 128;
    card->cooperativeLaunch = 1;
    card->sharedMemPerBlockOptin = multiprocessor().most_for_a_block();
    size_t free_bytes = 0;
    return cudaMemGetInfo(&free_bytes, &card->totalGlobalMem);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    const int gigahertz = 1000000; // so clock64() counts nanoseconds
    *value = attribute == cudaDevAttrMemoryPoolsSupported ? (int)setting("POOLS", 1) : gigahertz;
    return cudaSuccess;
}
