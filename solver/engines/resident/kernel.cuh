// The resident kernel: the methods' own schedules in a loop. Included once for each Real.
#pragma once

#include "solver/engines/gpu_clock.cuh"
#include "solver/engines/resident/schedules.cuh"

// Shares the kernel's time on the card's clock out by the cycles that one thread counted.
static __device__ __noinline__ void profile_laps(PartTotals *totals, const ResidentShared *shared,
                                                 uint64_t started, long long lap_cycles,
                                                 double product_bytes) {
    const Sample waiting = {PART_WAIT, 0, nullptr, 0, nullptr, false};
    totals_add(totals, started, &waiting);
    totals->last = gpu_nanoseconds();
    double cycles = 0;
    for (const long long part : shared->cycles)
        cycles += (double)part;
    const double nanoseconds_each = (double)(totals->last - started) / fmax(cycles, 1.0);
    for (int part = 0; part < PARTS; part++) {
        totals->nanoseconds[part] += (uint64_t)((double)shared->cycles[part] * nanoseconds_each);
        totals->calls[part] += shared->laps[part];
        totals->inner_overhead += 1e-9 * nanoseconds_each * (double)lap_cycles * shared->laps[part];
    }
    totals->bytes[PART_SPMV] += product_bytes * shared->laps[PART_SPMV];
}

template <typename Iteration, unsigned LASTING, ScalarId LAST_SCALAR, Reach REACH, int ROWS>
static __global__ __launch_bounds__(RESIDENT_THREADS,
                                    1) void resident_kernel(const __grid_constant__ ResidentArguments a) {
    DYNAMIC_SHARED(memory);
    const bool leads = blockIdx.x == 0 && threadIdx.x == 0;
    Worker<REACH, ROWS> worker(a);
    worker.s = *a.state;
    worker.s.precision = sizeof(Real) == sizeof(float) ? PRECISION_SINGLE : PRECISION_DOUBLE; // as a constant
    if (worker.s.status.halt)
        return;
    worker.subdomain = a.partition.subdomains[blockIdx.x];
    worker.shared = (ResidentShared *)memory;
    worker.x = (Real *)(worker.shared + 1);
    worker.staged = worker.x + room_for_x(a.partition, REACH, ROWS);
    Real *const values = worker.staged + room_for_rows(a.partition.most_own);
    worker.find_tile(values, (uint16_t *)(values + a.partition.most_sigma * a.partition.threads));
    worker.exchange = a.first_exchange + 1;
    worker.timing = leads && a.totals;
    if (!leads)
        worker.s.log = nullptr;
    for (int *word = (int *)memory + threadIdx.x; word < (int *)worker.x; word += blockDim.x)
        *word = 0;
    __syncthreads();

    uint64_t started = 0;
    long long lap_cycles = 0;
    if (worker.timing) {
        started = gpu_nanoseconds();
        worker.shared->lap_start = clock64();
        worker.lap(PART_WAIT);
        worker.lap(PART_WAIT);
        lap_cycles = worker.shared->cycles[PART_WAIT] / 2;
    }
    worker.load_tiles();
    worker.template load_rows<LASTING>();
    worker.lap(PART_WAIT);
    for (int i = 0; i < a.iterations && !worker.s.status.halt; i++)
        Iteration::run(&worker);
    worker.template store_rows<LASTING>();
    if (leads)
        worker.template store_state<LAST_SCALAR>();
    if (worker.timing)
        profile_laps(a.totals, worker.shared, started, lap_cycles,
                     (double)a.tiles.nnz * (sizeof(Real) + sizeof(uint16_t)) + 2.0 * a.rows * sizeof(Real));
}

template <typename Iteration, unsigned LASTING, ScalarId LAST_SCALAR, Reach REACH>
static ResidentKernel kernel_for(int rows_per_thread) {
    if constexpr (LASTING == 0)
        return nullptr;
    else if (rows_per_thread == 1)
        return resident_kernel<Iteration, LASTING, LAST_SCALAR, REACH, 1>;
    else if (rows_per_thread == 3)
        return resident_kernel<Iteration, LASTING, LAST_SCALAR, REACH, 3>;
    else
        return resident_kernel<Iteration, LASTING, LAST_SCALAR, REACH, RESIDENT_MOST_ROWS / RESIDENT_THREADS>;
}

#define KERNEL_IF_WANTED(name)                                                                               \
    method == name##_method.id ? kernel_for<name##_iteration_on_chip, name##_method.resident_vectors,        \
                                            name##_method.last_scalar, REACH>(rows_per_thread)               \
                               :

template <Reach REACH>
static ResidentKernel kernel_of(cgsolve_method method, int rows_per_thread) {
    return METHODS(KERNEL_IF_WANTED) nullptr;
}

ResidentKernel CHOOSE_KERNEL(cgsolve_method method, Reach reach, int rows_per_thread) {
    return (reach == REACH_BLOCK ? kernel_of<REACH_BLOCK> : kernel_of<REACH_GRID>)(method, rows_per_thread);
}
