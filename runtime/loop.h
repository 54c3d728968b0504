// A parallel loop, written once for the CPU and the GPU.
//
//     typedef struct { double *y; const double *x; } Doubling;
//     LOOP(double_entries, Doubling) { a.y[i] = 2 * a.x[i]; }
//     ...
//     double_entries(device, count, (Doubling){y, x});
//
// Loops live in headers named *_loops.h. C files include them, and nvcc gets each folder's as one file.
// Turns run in any order, so a result must not depend on it. Loop names are unique across the project.
#pragma once

#include "runtime/device.h"
#include "runtime/threads.h"

#ifdef __CUDACC__
#include "runtime/gpu.cuh"

#define LOOP(name, Arguments)                                                                                \
    static __device__ __forceinline__ void name##_turn(const Arguments a, const int64_t i);                  \
    static __global__ void name##_kernel(int64_t count, Arguments a) {                                       \
        const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;                                    \
        if (i < count)                                                                                       \
            name##_turn(a, i);                                                                               \
    }                                                                                                        \
    extern "C" void name##_on_gpu(Device *device, int64_t count, const Arguments *a) {                       \
        launch(device, name##_kernel, divide_up(count, 256), 256, 0, count, *a);                             \
    }                                                                                                        \
    static __device__ __forceinline__ void name##_turn(const Arguments a, const int64_t i)

// A function that only loop bodies call.
#define LOOP_FUNCTION static __device__ __forceinline__

#else

#ifdef CGSOLVE_CUDA
#define LOOP_ON_GPU(name) name##_on_gpu(device, count, &a)
#else
#define LOOP_ON_GPU(name) (void)0
#endif

// Shorter loops cost less than waking the threads.
enum { LOOP_PARALLEL_COUNT = 8192 };

// The turns that a thread takes in a row.
enum { LOOP_RUN = 2048 };

// The turns between two chances to cancel.
enum { LOOP_SLICE = 1 << 18 };

// A turn is taken for four steps of work.
#define LOOP_ON_THREADS                                                                                      \
    _Pragma("omp parallel for schedule(static, 1) num_threads(threads_granted(device->threads, 4 * count))")

#define LOOP_FUNCTION PORTABLE

// So that a body is compiled once, for one thread and for many.
#define LOOP_TURNS static __attribute__((noinline, unused))

#define LOOP(name, Arguments)                                                                                \
    PORTABLE void name##_turn(const Arguments a, const int64_t i);                                           \
    LOOP_TURNS void name##_turns(const Arguments a, int64_t begin, int64_t end) {                            \
        for (int64_t i = begin; i < end; i++)                                                                \
            name##_turn(a, i);                                                                               \
    }                                                                                                        \
    void name##_on_gpu(Device *device, int64_t count, const Arguments *a);                                   \
    static inline __attribute__((unused)) void name(Device *device, int64_t count, const Arguments a) {      \
        if (!device_ok(device) || count <= 0)                                                                \
            return;                                                                                          \
        if (device->is_gpu) {                                                                                \
            LOOP_ON_GPU(name);                                                                               \
            return;                                                                                          \
        }                                                                                                    \
        const int64_t slice = device->progress ? LOOP_SLICE : count;                                         \
        for (int64_t first = 0; first < count && device_goes_on(device); first += slice) {                   \
            const int64_t end = min64(first + slice, count);                                                 \
            if (count < LOOP_PARALLEL_COUNT || device->threads == 1) {                                       \
                name##_turns(a, first, end);                                                                 \
            } else {                                                                                         \
                LOOP_ON_THREADS                                                                              \
                for (int64_t i = first; i < end; i += LOOP_RUN)                                              \
                    name##_turns(a, i, min64(i + LOOP_RUN, end));                                            \
            }                                                                                                \
        }                                                                                                    \
    }                                                                                                        \
    PORTABLE void name##_turn(const Arguments a, const int64_t i)

#endif

#include "runtime/atomic.h"
