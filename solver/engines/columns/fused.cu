// The fused engine for several columns. A thread keeps to one column, and runs `before` on its own copy of
// that column's state. A second kernel completes the sums, and only that one changes the states.
#include "runtime/overlap.cuh"
#include "solver/engines/columns/columns.h"

typedef double Real;
#include "solver/engines/gpu_row.cuh"

// The grid is one wave of blocks, which stride over the entries.
enum { SWEEP_THREADS = 512, SWEEP_WARPS = SWEEP_THREADS / WARP };

// Each block leaves so many sums, which so many threads each share in completing.
enum { BLOCK_SUMS = MAX_SUMS * MOST_WIDTH, SHARES = 16 };

static int64_t most_sweep_blocks(const Device *device) {
    return 2 * (int64_t)device->gpu.multiprocessors;
}

static void *create_scratch(Device *device, int64_t) {
    return device_zeroed(device, BLOCK_SUMS * most_sweep_blocks(device), sizeof(double));
}

struct ColumnSweepArguments {
    double *vector[MAX_VECTORS];
    const double *inverse;
    int64_t entries;
    int width_bits, blocks;
    State *states;
    double *block_sums;
};

template <typename Steps, Direction DIRECTION>
static __device__ __forceinline__ void sweep_column(const ColumnSweepArguments &a, const State &s, Row &row) {
    constexpr int MOST_AT_ONCE = 4;
    const Row touched = Steps::touched();
    const int at_once =
        __popc(touched.reads) + Steps::DIAGONAL <= 4 ? MOST_AT_ONCE : 2; // enough loads in flight
    const int64_t stride = (int64_t)gridDim.x * SWEEP_THREADS;
    const int width = 1 << a.width_bits;
    const int64_t mirrored = a.entries - width + 2 * ((int)threadIdx.x & (width - 1));
    for (int64_t first = thread_index(); first < a.entries; first += at_once * stride) {
        double held[MOST_AT_ONCE][MAX_VECTORS], inverse[MOST_AT_ONCE];
#pragma unroll
        for (int j = 0; j < MOST_AT_ONCE; j++) {
            const int64_t place = first + j * stride, i = DIRECTION == BACKWARD ? mirrored - place : place;
            if (j >= at_once || place >= a.entries)
                continue;
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (touched.reads >> v & 1)
                    held[j][v] = a.vector[v][i];
            inverse[j] = Steps::DIAGONAL && a.inverse ? a.inverse[i >> a.width_bits] : s.uniform;
        }
#pragma unroll
        for (int j = 0; j < MOST_AT_ONCE; j++) {
            const int64_t place = first + j * stride, i = DIRECTION == BACKWARD ? mirrored - place : place;
            if (j >= at_once || place >= a.entries)
                continue;
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (touched.reads >> v & 1)
                    row.value[v] = held[j][v];
            Steps::run(&row, inverse[j]);
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (touched.writes >> v & 1 && (v != BEST || s.status.keep_now))
                    a.vector[v][i] = row.value[v];
        }
    }
}

static __device__ __forceinline__ void leave_block_sums(const ColumnSweepArguments &a, const Row &row,
                                                        unsigned summed) {
    __shared__ double room[SWEEP_WARPS][MAX_SUMS][MOST_WIDTH];
    const int thread = (int)threadIdx.x, width = 1 << a.width_bits;
#pragma unroll
    for (int i = 0; i < MAX_SUMS; i++) {
        double sum = row.sum[i];
        for (int distance = WARP / 2; distance >= width && summed >> i & 1; distance /= 2)
            sum += __shfl_xor_sync(ALL_LANES, sum, distance);
        if (thread % WARP < MOST_WIDTH)
            room[thread / WARP][i][thread % WARP] = sum;
    }
    __syncthreads();
    if (thread >= BLOCK_SUMS)
        return;
    double sum = 0;
    for (const auto &of_warp : room)
        sum += of_warp[thread / MOST_WIDTH][thread % MOST_WIDTH];
    a.block_sums[blockIdx.x * BLOCK_SUMS + thread] = sum;
}

template <Gate GATE, Direction DIRECTION, ScalarFunction BEFORE, typename Steps>
static __global__ __launch_bounds__(SWEEP_THREADS,
                                    2) void sweep_columns(const __grid_constant__ ColumnSweepArguments a) {
    follow_earlier_kernel();
    State s = a.states[threadIdx.x & ((1 << a.width_bits) - 1)];
    const bool closed = gate_is_closed(&s, GATE);
    if (!closed)
        BEFORE(&s);
    Row row = row_with_scalars(s);
    if (GATE == ALWAYS || !(closed || s.status.settled))
        sweep_column<Steps, DIRECTION>(a, s, row);
    if (const unsigned summed = Steps::touched().summed)
        leave_block_sums(a, row, summed);
}

template <Gate GATE, ScalarFunction BEFORE, typename Sums>
static __global__
__launch_bounds__(SHARES *BLOCK_SUMS) void follow_sweep(const __grid_constant__ ColumnSweepArguments a,
                                                        unsigned summed) {
    __shared__ double room[SHARES][BLOCK_SUMS];
    const int thread = (int)threadIdx.x;
    follow_earlier_kernel();
    double share = 0;
#pragma unroll 8
    for (int block = thread / BLOCK_SUMS; block < (summed ? a.blocks : 0); block += SHARES)
        share += a.block_sums[block * BLOCK_SUMS + thread % BLOCK_SUMS];
    room[thread / BLOCK_SUMS][thread % BLOCK_SUMS] = share;
    __syncthreads();
    if (thread >> a.width_bits)
        return;
    State *s = &a.states[thread];
    if (gate_is_closed(s, GATE)) {
        s->status.settled = 1;
        return;
    }
    BEFORE(s);
    if (GATE != ALWAYS && s->status.settled)
        return;
#pragma unroll
    for (int i = 0; i < MAX_SUMS; i++) {
        double total = 0;
        for (const auto &shares : room)
            total += shares[i * MOST_WIDTH + thread];
        if (summed >> i & 1)
            s->sum[i] = total;
    }
    Sums::after(s);
}

template <Gate GATE, Direction DIRECTION, ScalarFunction BEFORE, typename Steps, typename Sums>
static void sweep(Engine *engine) {
    Device *device = engine->device;
    const Row touched = Steps::touched();
    ColumnSweepArguments a = {};
    for (int v = 0; v < MAX_VECTORS; v++)
        a.vector[v] = (double *)engine->vector[v];
    a.inverse = Steps::DIAGONAL ? (const double *)engine->m->inverse_diagonal : nullptr;
    a.width_bits = engine->a->width_bits;
    a.entries = engine->rows << a.width_bits;
    a.blocks = (int)min64(divide_up(a.entries, SWEEP_THREADS), most_sweep_blocks(device));
    a.states = engine->state;
    a.block_sums = (double *)engine->scratch;
    if (touched.reads | touched.writes)
        launch_as(device, LAUNCH_CHAINED, sweep_columns<GATE, DIRECTION, BEFORE, Steps>, a.blocks,
                  SWEEP_THREADS, 0, a);
    if (touched.summed || Sums::TAKEN || !DOES_NOTHING<BEFORE>)
        launch_as(device, LAUNCH_CHAINED, follow_sweep<GATE, BEFORE, Sums>, 1, SHARES * BLOCK_SUMS, 0, a,
                  touched.summed);
    engine_profile_sweep(engine, GATE, touched.reads, touched.writes, Steps::DIAGONAL);
}

#define DIAGONAL_SWEEP(gate, direction, before, step, z, r, then, sum)                                       \
    sweep<gate, direction, before, Pass<step, z, r, then>, sum>(engine)

// A schedule becomes a template, so that only those which run here get their kernels.
#define SCHEDULE(name)                                                                                       \
    [[maybe_unused]] constexpr Schedule name = nullptr;                                                      \
    struct name##_on_columns {                                                                               \
        template <typename AnyEngine>                                                                        \
        static void run(AnyEngine *engine);                                                                  \
    };                                                                                                       \
    template <typename AnyEngine>                                                                            \
    void name##_on_columns::run(AnyEngine *engine)
#include "solver/engines/host_words.h"
// After the words.
#include "solver/methods/all.h"

template <typename Iteration, unsigned LASTING>
static Schedule instance_of() {
    if constexpr (LASTING == 0)
        return nullptr;
    else
        return Iteration::template run<Engine>;
}

#define ITERATION_IF_WANTED(name)                                                                            \
    id == name##_method.id ? instance_of<name##_iteration_on_columns, name##_method.resident_vectors>():

static Schedule find_iteration(cgsolve_method id) {
    return METHODS(ITERATION_IF_WANTED) nullptr;
}

const ColumnSchedules fused_columns = {
    {.create_scratch = create_scratch,
     .product_sums = {sum_product_dot_on_columns::run<Engine>, sum_product_dots_on_columns::run<Engine>}},
    find_iteration};
