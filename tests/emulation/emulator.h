// What the emulator's files share.
#pragma once

#include <functional>
#include <mutex>

#include <cuda_runtime.h>

namespace emulator {

constexpr int POISON = 0xff; // NaN as a real number, -1 as an index
constexpr int MAX_BLOCK_THREADS = 1024;
constexpr size_t MAX_SHARED_BYTES = 227 << 10; // of any card

struct Range {
    char *start = nullptr;
    size_t bytes = 0;

    bool holds(const void *at, size_t length = 1) const {
        const size_t offset = (uintptr_t)at - (uintptr_t)start;
        return offset < bytes && length <= bytes - offset;
    }
};

// card.cpp

// Every call of the API holds this, so host threads take turns.
std::unique_lock<std::recursive_mutex> lock();

// The environment variable CGSOLVE_EMULATED_<name>.
long setting(const char *name, long otherwise);
int multiprocessors();

// What a multiprocessor holds at once. Each block takes `reserved_bytes` beside its own shared memory.
struct Multiprocessor {
    int threads, blocks;
    size_t shared_bytes, reserved_bytes;

    size_t most_for_a_block() const { return shared_bytes - reserved_bytes; }
};
Multiprocessor multiprocessor();

// Notes `status` for cudaGetLastError, and returns it.
cudaError_t refuse(cudaError_t status);

// The driver's cuCtxGetCurrent and cuCtxSetCurrent.
int get_context(void **context);
int set_context(void *context);

// memory.cpp

// Address space that takes memory only where it is touched.
Range reserve(size_t bytes);

// Whether the bytes lie within one live allocation on the device, or a pinned one.
bool is_allocated(const void *at, size_t bytes);
void require_allocated(const void *at, size_t bytes, const char *user);
bool is_device_address(const void *at);

// Device memory can be touched only between open(true) and open(false), which nest.
void open_device_memory(bool open);

// streams.cpp

// Work runs as late as CUDA allows: when the host waits for it.
using Work = std::function<void()>;
cudaError_t enqueue(cudaStream_t stream, Work work);
void finish_all_streams();

// Whether this thread is capturing a graph, which a call that asks thereby ruins.
bool breaks_capture();

// threads.cpp

struct Grid {
    const void *kernel;
    void (*run)(const void *);
    Range closure;
    unsigned blocks, threads;
    size_t shared_bytes;
    bool cooperative;
};

void run_grid(const Grid &grid);

// What the running thread may touch beside allocations. `grid` is NULL outside kernels.
struct Running {
    const Grid *grid;
    Range stack, dynamic_shared, static_shared;
    uint64_t time, block_synced, warp_synced; // on a clock that each barrier advances
};
extern Running running;

// Where all dynamic shared memory lies.
Range shared_pool();

// races.cpp

void note_shared_access(const void *at, size_t bytes, bool writes);

// faults.cpp

// Prints the message, the running thread and a backtrace, and aborts.
[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
void report_crashes();

// This host thread's share of the program's thread-local storage.
Range thread_local_storage();

} // namespace emulator
