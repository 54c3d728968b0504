// Launches, within the card's limits. Registers and static shared memory aren't counted.
#include <map>
#include <set>
#include <vector>

#include "tests/emulation/emulator.h"
#include "tests/emulation/launches.h"

using namespace emulator;

constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10;

static int code_capability() {
    return (int)setting("CODE", setting("CAPABILITY", 90));
}

static size_t &shared_limit(const void *kernel) {
    static auto *limits = new std::map<const void *, size_t>;
    return limits->try_emplace(kernel, DEFAULT_SHARED_BYTES).first->second;
}

cudaError_t emulated_kernel_attributes(cudaFuncAttributes *attributes, const void *kernel) {
    const auto held = lock();
    if (setting("CAPABILITY", 90) < 75)
        return refuse(cudaErrorNoKernelImageForDevice);
    *attributes = {0, 0, MAX_BLOCK_THREADS, (int)shared_limit(kernel), 32, code_capability()};
    return cudaSuccess;
}

cudaError_t emulated_set_kernel_attribute(const void *kernel, cudaFuncAttribute attribute, int value) {
    const auto held = lock();
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    if (value < 0 || (size_t)value > multiprocessor().most_for_a_block())
        return refuse(cudaErrorInvalidValue);
    shared_limit(kernel) = value;
    return cudaSuccess;
}

cudaError_t emulated_occupancy(int *blocks, const void *kernel, int threads, size_t shared_bytes) {
    const auto held = lock();
    if (threads <= 0)
        return refuse(cudaErrorInvalidValue);
    const Multiprocessor room = multiprocessor();
    const int by_threads = room.threads / warpSize / ((threads + warpSize - 1) / warpSize);
    const int by_memory = (int)(room.shared_bytes / max(shared_bytes + room.reserved_bytes, (size_t)1));
    const bool fits = threads <= MAX_BLOCK_THREADS && shared_bytes <= shared_limit(kernel);
    *blocks = fits ? min(room.blocks, min(by_threads, by_memory)) : 0;
    return cudaSuccess;
}

static cudaError_t check_limits(const cudaLaunchConfig_t *config, const Grid &grid) {
    if (config->gridDim.y * config->gridDim.z * config->blockDim.y * config->blockDim.z != 1)
        fault("only one-dimensional launches are emulated");
    if (grid.blocks == 0 || grid.blocks > INT32_MAX || grid.threads == 0 || grid.threads > MAX_BLOCK_THREADS)
        return refuse(cudaErrorInvalidConfiguration);
    int resident = 0;
    emulated_occupancy(&resident, grid.kernel, (int)grid.threads, grid.shared_bytes);
    if (resident == 0)
        return refuse(cudaErrorInvalidValue);
    if (grid.cooperative && grid.blocks > resident * setting("GRANTED_SMS", multiprocessors()))
        return refuse(cudaErrorCooperativeLaunchTooLarge);
    return cudaSuccess;
}

static std::set<const void *> &launched() {
    static auto *kernels = new std::set<const void *>;
    return *kernels;
}

int emulated_kernels_launched() {
    const auto held = lock();
    return (int)launched().size();
}

void emulated_forget_launches() {
    const auto held = lock();
    launched().clear();
}

cudaError_t emulated_launch(const cudaLaunchConfig_t *config, const void *kernel, void (*run)(const void *),
                            const void *closure, size_t closure_bytes) {
    Grid grid = {kernel, run, {}, config->gridDim.x, config->blockDim.x, config->dynamicSmemBytes, false};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute &attribute = config->attrs[i];
        grid.cooperative |= attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative;
        if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization && code_capability() < 90)
            fault("a dependent launch of code that can't wait for the kernel before it");
    }
    const cudaError_t status = check_limits(config, grid);
    if (status != cudaSuccess)
        return status;
    const auto held = lock();
    launched().insert(kernel);
    std::vector<char> copy((const char *)closure, (const char *)closure + closure_bytes);
    return enqueue(config->stream, [grid, copy = std::move(copy)]() mutable {
        grid.closure = {copy.data(), copy.size()};
        run_grid(grid);
    });
}
