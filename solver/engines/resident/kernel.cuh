// The resident kernel: the methods' own schedules in a loop. Included once for each Real.
#pragma once

#include "solver/engines/gpu_clock.cuh"
#include "solver/engines/resident/worker.cuh"

#define SCHEDULE(name)                                                                                       \
    template <Reach REACH, int ROWS>                                                                         \
    static __device__ __forceinline__ void name(Worker<REACH, ROWS> &worker)
#define PRODUCT(y, x, with, sums) worker.template product<y, x, with, sums>()
#define PRECONDITIONED_SWEEP(gate, before, step, z, r, then, after)                                          \
    worker.template sweep<gate, before, Pass<step, z, r, then>, after>()
#define SWEEP(gate, before, step, after) PRECONDITIONED_SWEEP(gate, before, step, -1, -1, no_step, after)

#include "solver/methods/common.h"

#include "solver/methods/bicgstab.h"
#include "solver/methods/cg.h"

// Shares the kernel's time on the card's clock out by the cycles that one thread counted.
static __device__ __noinline__ void book_laps(Tally *tally, const ResidentRoom *room, uint64_t started,
                                              long long lap_cycles, double product_bytes) {
    const Booking waiting = {PART_WAIT, 0, nullptr, 0, nullptr};
    tally_add(tally, started, &waiting);
    tally->last = gpu_nanoseconds();
    double cycles = 0;
    for (const long long part : room->cycles)
        cycles += (double)part;
    const double nanoseconds_each = (double)(tally->last - started) / fmax(cycles, 1.0);
    for (int part = 0; part < PARTS; part++) {
        tally->nanoseconds[part] += (uint64_t)((double)room->cycles[part] * nanoseconds_each);
        tally->calls[part] += room->laps[part];
        tally->inner_overhead += 1e-9 * nanoseconds_each * (double)lap_cycles * room->laps[part];
    }
    tally->bytes[PART_SPMV] += product_bytes * room->laps[PART_SPMV];
}

template <Schedule ITERATION, Reach REACH, int ROWS>
static __global__ __launch_bounds__(RESIDENT_THREADS,
                                    1) void resident_kernel(const __grid_constant__ ResidentArguments a) {
    constexpr bool IS_CG = ITERATION == RUN_cg_iteration;
    constexpr unsigned LASTING = IS_CG ? (unsigned)CG_LASTING : (unsigned)BICGSTAB_LASTING;
    DYNAMIC_SHARED(memory);
    const bool leads = blockIdx.x == 0 && threadIdx.x == 0;
    Worker<REACH, ROWS> worker(a);
    worker.s = *a.state;
    if (worker.s.k.halt)
        return;
    worker.share = a.plan.shares[blockIdx.x];
    worker.room = (ResidentRoom *)memory;
    worker.values = (Real *)(worker.room + 1);
    worker.columns = (uint16_t *)(worker.values + a.plan.most_sigma * RESIDENT_THREADS);
    worker.x = (Real *)(worker.columns + a.plan.most_sigma * RESIDENT_THREADS);
    worker.staged = worker.x + a.plan.most_rows;
    worker.exchange = a.first_exchange + 1;
    worker.timing = leads && a.tally;
    if (!leads)
        worker.s.log = nullptr;
    for (int *word = (int *)memory + threadIdx.x; word < (int *)worker.values; word += RESIDENT_THREADS)
        *word = 0;
    __syncthreads();

    uint64_t started = 0;
    long long lap_cycles = 0;
    if (worker.timing) {
        started = gpu_nanoseconds();
        worker.room->lap_start = clock64();
        worker.lap(PART_WAIT);
        worker.lap(PART_WAIT);
        lap_cycles = worker.room->cycles[PART_WAIT] / 2;
    }
    worker.load_tiles();
    worker.template load_rows<LASTING>();
    worker.lap(PART_WAIT);
    for (int i = 0; i < a.iterations && !worker.s.k.halt; i++) {
        if constexpr (IS_CG)
            cg_iteration(worker);
        else
            bicgstab_iteration(worker);
    }
    worker.template store_rows<LASTING>();
    if (leads)
        worker.template store_state<IS_CG ? (int)CG_SCALARS_END : (int)BICGSTAB_SCALARS_END>();
    if (worker.timing)
        book_laps(a.tally, worker.room, started, lap_cycles,
                  (double)a.tiles.nnz * (sizeof(Real) + sizeof(uint16_t)) + 2.0 * a.rows * sizeof(Real));
}

template <Schedule ITERATION, Reach REACH>
static ResidentKernel kernel_for_rows(int rows_per_thread) {
    if (rows_per_thread == 1)
        return resident_kernel<ITERATION, REACH, 1>;
    if (rows_per_thread <= 3)
        return resident_kernel<ITERATION, REACH, 3>;
    return resident_kernel<ITERATION, REACH, RESIDENT_MOST_ROWS / RESIDENT_THREADS>;
}

template <Schedule ITERATION>
static ResidentKernel kernel_for_reach(Reach reach, int rows_per_thread) {
    return (reach == REACH_BLOCK ? kernel_for_rows<ITERATION, REACH_BLOCK>
                                 : kernel_for_rows<ITERATION, REACH_GRID>)(rows_per_thread);
}

static ResidentKernel choose_kernel(Schedule iteration, Reach reach, int rows_per_thread) {
    return (iteration == RUN_cg_iteration ? kernel_for_reach<RUN_cg_iteration>
                                          : kernel_for_reach<RUN_bicgstab_iteration>)(reach, rows_per_thread);
}
