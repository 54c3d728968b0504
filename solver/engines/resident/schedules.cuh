// The methods, for a kernel whose threads are Workers.
#pragma once

#include "solver/engines/resident/worker.cuh"

// A schedule becomes a template, which is instantiated only where a kernel runs it.
#define SCHEDULE(name)                                                                                       \
    [[maybe_unused]] constexpr Schedule name = nullptr;                                                      \
    struct name##_on_chip {                                                                                  \
        template <typename AnyWorker>                                                                        \
        static __device__ __forceinline__ void run(AnyWorker *engine);                                       \
    };                                                                                                       \
    template <typename AnyWorker>                                                                            \
    __device__ __forceinline__ void name##_on_chip::run(AnyWorker *engine)
#define PRODUCT(y, x) static_assert(!sizeof *engine, "ghosts travel with the sums, so a product needs them")
#define SUMMED_PRODUCT(y, x, with, dots) engine->template product<y, x, with, dots>()
#define PRECONDITIONED_SWEEP(gate, direction, before, step, z, r, then, sum)                                 \
    engine->template sweep<gate, before, Pass<step, z, r, then>, sum>()
#define SWEEP(gate, direction, before, step, sum)                                                            \
    PRECONDITIONED_SWEEP(gate, direction, before, step, NO_VECTOR, NO_VECTOR, no_step, sum)

#include "solver/methods/all.h"
