// A batch on the GPU: a slot is one block, whose threads iterate as the resident engine's Workers.
typedef double Real;
#include "runtime/atomic.h"
#include "solver/engines/batch/tiles.cuh"
#include "solver/engines/resident/schedules.cuh"

#define SLOT_FUNCTION static __device__ __forceinline__
#define FOR_EACH_SHARED(i, count) for (int i = (int)threadIdx.x; i < (count); i += (int)blockDim.x)
#include "solver/engines/batch/course.h"

// Where the parts of a block's shared memory lie.
struct BlockMemory {
    BatchShared *shared;
    double *x, *staged, *values;
    uint16_t *columns;
};

SLOT_FUNCTION BatchShared *block_shared() {
    DYNAMIC_SHARED(memory);
    return (BatchShared *)memory;
}

SLOT_FUNCTION BlockMemory block_memory(const Subdomain &subdomain) {
    const int room = room_for_rows(subdomain.own);
    double *x = (double *)(block_shared() + 1), *values = x + 2 * room;
    return {block_shared(), x, x + room, values, (uint16_t *)(values + subdomain.sigma * blockDim.x)};
}

SLOT_FUNCTION bool leads_slot() {
    return threadIdx.x == 0;
}

SLOT_FUNCTION void slot_barrier() {
    __syncthreads();
}

SLOT_FUNCTION void slot_sums(double sum[MAX_SUMS]) {
    const int warp = (int)threadIdx.x / WARP, lane = (int)threadIdx.x % WARP;
    auto &partial = block_shared()->partial;
#pragma unroll
    for (int i = 0; i < MAX_SUMS; i++) {
        const double part = warp_sum(sum[i]);
        if (lane == 0)
            partial[i][warp] = part;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < MAX_SUMS; i++)
        sum[i] = warp_sum(lane < (int)blockDim.x / WARP ? partial[i][lane] : 0);
    __syncthreads();
}

SLOT_FUNCTION double slot_largest(double value) {
    double *partial = block_shared()->partial[0];
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2)
        value = fmax(value, __shfl_xor_sync(ALL_LANES, value, distance));
    if (threadIdx.x % WARP == 0)
        partial[threadIdx.x / WARP] = value;
    __syncthreads();
#pragma unroll 1
    for (int warp = 0; warp < (int)blockDim.x / WARP; warp++)
        value = fmax(value, partial[warp]);
    __syncthreads();
    return value;
}

SLOT_FUNCTION bool slot_any(bool holds) {
    return __syncthreads_or(holds);
}

SLOT_FUNCTION void load_operator(const BatchSystem *system, double scale) {
    const BatchTiles &tiles = *(const BatchTiles *)system->tiles;
    double *values = block_memory(tiles.subdomain).values;
#pragma unroll 4
    FOR_EACH_SHARED (k, tile_entries(tiles)) {
        const int entry = tiles.entries[k];
        values[k] = entry < 0 ? 0 : scale * system->value[entry];
    }
}

// What one run of a method is given. It is small, since it travels in registers.
struct MethodRun {
    const BatchTiles *tiles;
    double *work;
    int vector_stride;
    bool anew;
    LogEntry *log;
    IterationStatus status;
    int64_t pause_at;
    double squared_drop, squared_goal, squared_ceiling;
};

namespace { // as its base is

// A lone block's Worker, whose tiles are in shared memory already.
template <int ROWS>
struct BatchWorker : Worker<REACH_BLOCK, ROWS> {
    __device__ __forceinline__ BatchWorker(const ResidentArguments &arguments, const MethodRun &run)
        : Worker<REACH_BLOCK, ROWS>(arguments) {
        this->subdomain = run.tiles->subdomain;
        this->subdomain.first_row = 0; // as a constant
        const BlockMemory memory = block_memory(this->subdomain);
        this->shared = &memory.shared->resident;
        this->x = memory.x;
        this->staged = memory.staged;
        this->find_tile(memory.values, memory.columns);
        this->desc = run.tiles->lanes[threadIdx.x];
        this->exchange = 0;
        this->timing = false;

        State &state = this->s = State{};
        state.precision = PRECISION_DOUBLE;
        state.status = run.status;
        state.stop.pause_at = run.pause_at;
        state.stop.squared_drop = run.squared_drop;
        state.stop.squared_goal = run.squared_goal;
        state.stop.squared_ceiling = run.squared_ceiling;
        state.log = leads_slot() ? run.log : nullptr;
        state.log_mask = -1;
    }
};

} // namespace

// It isn't inlined, so that the iterations have all the registers, while those of the course wait on the
// stack.
template <typename Start, typename StartAnew, typename Iteration, int ROWS>
static __device__ __noinline__ IterationStatus run_on_chip(const MethodRun run) {
    ResidentArguments a = {};
    a.partition.spans = run.tiles->spans;
    a.inverse = run.work + SLOT_INVERSE * run.vector_stride;
#pragma unroll
    for (int v = 0; v <= BEST; v++)
        a.vector[v] = run.work + (SLOT_METHOD + v) * run.vector_stride;

    BatchWorker<ROWS> worker(a, run);
    worker.template load_rows<1U << R>();
    if (run.anew)
        StartAnew::run(&worker);
    else
        Start::run(&worker);
    while (!worker.s.status.halt)
        Iteration::run(&worker);
    worker.template store_rows<1U << CORRECTION>();
    return worker.s.status;
}

template <int ROWS>
SLOT_FUNCTION IterationStatus run_with_rows(cgsolve_method method, const MethodRun &run) {
    if (method == CGSOLVE_METHOD_CG)
        return run_on_chip<cg_start_on_chip, cg_start_on_chip, cg_iteration_on_chip, ROWS>(run);
    return run_on_chip<bicgstab_start_on_chip, bicgstab_start_anew_on_chip, bicgstab_iteration_on_chip, ROWS>(
        run);
}

SLOT_FUNCTION void iterate_from_start(const BatchSystem *system, cgsolve_method method, bool anew, State *s) {
    constexpr int FEW_ROWS = 3, MOST_ROWS = RESIDENT_MOST_ROWS / RESIDENT_THREADS; // of a thread
    const MethodRun run = {(const BatchTiles *)system->tiles,
                           system->work,
                           (int)system->launch->vector_stride,
                           anew,
                           system->log,
                           s->status,
                           s->stop.pause_at,
                           s->stop.squared_drop,
                           s->stop.squared_goal,
                           s->stop.squared_ceiling};
    s->status = system->launch->rows <= FEW_ROWS * (int)blockDim.x ? run_with_rows<FEW_ROWS>(method, run)
                                                                   : run_with_rows<MOST_ROWS>(method, run);
}

static __global__ __launch_bounds__(RESIDENT_THREADS,
                                    1) void solve_batch(const __grid_constant__ BatchLaunch arguments,
                                                        const __grid_constant__ BatchTiles tiles) {
    const BlockMemory memory = block_memory(tiles.subdomain);
    FOR_EACH_SHARED (word, (int)(sizeof(ResidentShared) / sizeof(int)))
        ((int *)&memory.shared->resident)[word] = 0;
    FOR_EACH_SHARED (k, tile_entries(tiles))
        memory.columns[k] = tiles.columns[k];
    for (;;) {
        if (leads_slot())
            memory.shared->system = atomic_add64(tiles.taken, 1);
        __syncthreads();
        const int64_t system = memory.shared->system;
        if (system >= arguments.job.count)
            return;
        solve_in_slot(&arguments, &tiles, (int)blockIdx.x, system);
    }
}

BatchKernel batch_kernel() {
    return solve_batch;
}
