// The fused engine: a sweep is one kernel, with its scalar functions inside. Included once for each
// precision.
//
// Every thread runs `before` on its own copy of the state. The last block gathers the sums of all the others,
// which shows that they have read the state, and only then changes it.
#pragma once

#include <type_traits>

#include "runtime/overlap.cuh"
#include "solver/engines/engine.h"
#include "solver/engines/gpu_row.cuh"

enum { SWEEP_THREADS = 512 };

// A real sweep is one wave of blocks, which stride over the rows. A complex one has many waves of short
// blocks, whose rows lie side by side. That moves large vectors faster, but would change the bits of real
// sums.
constexpr bool STRIDES = SCALAR_PARTS == 1;

static int64_t blocks_in_a_wave(const Device *device) {
    return 2 * (int64_t)device->gpu.multiprocessors;
}

// The bundles from one block's first to the next one's.
static int block_span(const Device *device, int64_t bundles) {
    return STRIDES || bundles <= blocks_in_a_wave(device) * SWEEP_THREADS ? SWEEP_THREADS : 2 * SWEEP_THREADS;
}

static int64_t sweep_blocks(const Device *device, int64_t bundles) {
    const int64_t spans = max64(1, divide_up(bundles, block_span(device, bundles)));
    return STRIDES ? min64(spans, blocks_in_a_wave(device)) : spans;
}

static void *create_scratch(Device *device, int64_t rows) {
    return slots_create(device, SUM_PARTS * sweep_blocks(device, rows));
}

namespace { // these types differ with the precision

// The rows in one 16-byte load.
struct __align__(16) RowBundle {
    static constexpr int ROWS = 16 / sizeof(Pack);
    Pack row[ROWS];
};

struct __align__(8) StateWord {
    unsigned char bytes[8];
};

struct SweepArguments {
    RowBundle *vector[MAX_VECTORS];
    const RowBundle *inverse;
    int bundles, span;
    State *state;
    const int *closed;
    Slot *slots;
    bool on_ranks; // the sums are yet to travel, so what follows them waits
};

} // namespace

template <typename Steps, Direction DIRECTION>
static __device__ __forceinline__ void sweep_rows(const SweepArguments &a, const State &s, Row &row) {
    const Row touched = Steps::touched();
    const int at_once = __popc(touched.reads) + Steps::DIAGONAL <= 4 ? 2 : 1; // enough loads in flight
    const int stride = STRIDES ? (int)gridDim.x * SWEEP_THREADS : SWEEP_THREADS;
    const int begin = (int)blockIdx.x * (STRIDES ? SWEEP_THREADS : a.span);
    const int end = STRIDES ? a.bundles : begin + min(a.span, a.bundles - begin);
    for (int first = begin + (int)threadIdx.x; first < end; first += at_once * stride) {
        RowBundle held[2][MAX_VECTORS], inverse[2];
#pragma unroll
        for (int j = 0; j < 2; j++) {
            const int place = first + j * stride, i = DIRECTION == BACKWARD ? a.bundles - 1 - place : place;
            if (j >= at_once || place >= end)
                continue;
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (touched.reads >> v & 1)
                    held[j][v] =
                        touched.only_kept >> v & 1 && !s.status.keep_now ? RowBundle{} : a.vector[v][i];
#pragma unroll
            for (int r = 0; r < RowBundle::ROWS; r++)
                inverse[j].row[r] = (Pack)s.uniform;
            if (Steps::DIAGONAL && a.inverse)
                inverse[j] = a.inverse[i];
        }
#pragma unroll
        for (int j = 0; j < 2; j++) {
            const int place = first + j * stride, i = DIRECTION == BACKWARD ? a.bundles - 1 - place : place;
            if (j >= at_once || place >= end)
                continue;
#pragma unroll
            for (int r = 0; r < RowBundle::ROWS; r++) {
#pragma unroll
                for (int v = 0; v < MAX_VECTORS; v++)
                    if (touched.reads >> v & 1)
                        row.value[v] = held[j][v].row[r];
                Steps::run(&row, inverse[j].row[r]);
#pragma unroll
                for (int v = 0; v < MAX_VECTORS; v++)
                    held[j][v].row[r] = row.value[v];
            }
#pragma unroll
            for (int v = 0; v < MAX_VECTORS; v++)
                if (touched.writes >> v & 1 && (v != BEST || s.status.keep_now))
                    a.vector[v][i] = held[j][v];
        }
    }
}

// The first half of a sum: each block posts its share, for the last block to gather.
static __device__ __forceinline__ void post_sums(const Row &row, int count, Slot *slots,
                                                 double (*room)[WARP]) {
    const int thread = (int)threadIdx.x;
#pragma unroll
    for (int i = 0; i < SUM_PARTS; i++) {
        const double sum = i < count ? warp_sum(part_of(row.sum[i / SCALAR_PARTS], i % SCALAR_PARTS)) : 0;
        if (i < count && thread % WARP == 0)
            room[i][thread / WARP] = sum;
    }
    __syncthreads();
    if (thread / WARP < count) {
        const double sum =
            warp_sum(thread % WARP < SWEEP_THREADS / WARP ? room[thread / WARP][thread % WARP] : 0);
        if (thread % WARP == 0)
            post(slots + (size_t)(thread / WARP) * gridDim.x + blockIdx.x, sum);
    }
}

template <Direction DIRECTION, ScalarFunction BEFORE, typename Steps, typename Sums>
static __global__ __launch_bounds__(SWEEP_THREADS,
                                    2) void sweep_kernel(const __grid_constant__ SweepArguments a) {
    constexpr int STATE_WORDS =
        (SCALAR_PARTS == 2 ? sizeof(State) : offsetof(State, imaginary)) / sizeof(StateWord);
    static_assert(STATE_WORDS <= SWEEP_THREADS, "a thread copies each word");
    __shared__ StateWord state_words[sizeof(State) / sizeof(StateWord)];
    __shared__ double room[SUM_PARTS + 1][WARP];
    follow_earlier_kernel();
    State s = *a.state;
    if (a.closed && *a.closed) {
        if (blockIdx.x == 0 && threadIdx.x == 0)
            a.state->status.settled = 1;
        return;
    }
    BEFORE(&s);
    const bool runs = !a.closed || !s.status.settled;
    Row row = row_with_scalars(s);
    if (runs)
        sweep_rows<Steps, DIRECTION>(a, s, row);

    // A sweep with scalar functions but no sums still posts one, to show that it has read the state.
    const unsigned summed = Steps::touched().summed;
    const int posted = summed > 3 ? 3 : summed > 1 ? 2 : summed || Sums::TAKEN || !DOES_NOTHING<BEFORE>;
    if (!posted)
        return;
    post_sums(row, posted * SCALAR_PARTS, a.slots, room);
    if (blockIdx.x != gridDim.x - 1)
        return;

    // The scalar functions work on a copy in shared memory, where their many small steps are quick.
    const int thread = (int)threadIdx.x;
    if (thread < STATE_WORDS)
        state_words[thread] = ((const StateWord *)a.state)[thread];
    const double total = posted == 3   ? gather_sums<3 * SCALAR_PARTS>(a.slots, room[SUM_PARTS])
                         : posted == 2 ? gather_sums<2 * SCALAR_PARTS>(a.slots, room[SUM_PARTS])
                                       : gather_sums<SCALAR_PARTS>(a.slots, room[SUM_PARTS]);
    if (thread >= WARP)
        return;
    State *state = (State *)state_words;
    if (thread == 0)
        BEFORE(state);
    __syncwarp();
    if (runs && thread < SUM_PARTS && summed >> thread / SCALAR_PARTS & 1)
        state->sum[thread] = total;
    __syncwarp();
    if (runs && thread == 0 && !a.on_ranks)
        Sums::after(state);
    __syncwarp();
    for (int word = thread; word < STATE_WORDS; word += WARP)
        ((StateWord *)a.state)[word] = state_words[word];
}

template <typename Sums>
static __global__ void follow_shared_sums(State *state, bool gated) {
    if (!gated || !state->status.settled)
        Sums::after(state);
}

template <Direction DIRECTION, ScalarFunction BEFORE, typename Steps, typename Sums>
static void sweep(Engine *engine, Gate gate) {
    const Row touched = Steps::touched();
    if (DOES_NOTHING<BEFORE> && !Sums::TAKEN && !(touched.reads | touched.writes))
        return;
    SweepArguments a = {};
    for (int v = 0; v < MAX_VECTORS; v++)
        a.vector[v] = (RowBundle *)engine->vector[v];
    a.inverse = Steps::DIAGONAL ? (const RowBundle *)engine->m->inverse_diagonal : nullptr;
    a.bundles = (int)divide_up(engine->rows, RowBundle::ROWS);
    a.state = engine->state;
    a.closed = engine_gate_flag(engine, gate);
    a.slots = (Slot *)engine->scratch;
    a.on_ranks = engine->device->ranks != nullptr;
    a.span = block_span(engine->device, a.bundles);
    const int64_t blocks = sweep_blocks(engine->device, a.bundles);
    launch_as(engine->device, LAUNCH_CHAINED, sweep_kernel<DIRECTION, BEFORE, Steps, Sums>, blocks,
              SWEEP_THREADS, 0, a);
    engine_profile_sweep(engine, gate, touched.reads & ~touched.only_kept, touched.writes, Steps::DIAGONAL);
    engine->unshared_sums |= touched.summed;
    if constexpr (Sums::TAKEN) {
        engine_share_sums(engine, gate);
        if (a.on_ranks && !std::is_same_v<Sums, SUM(no_scalars)>)
            launch(engine->device, follow_shared_sums<Sums>, 1, 1, 0, a.state, gate != ALWAYS);
    }
}

#define DIAGONAL_SWEEP(gate, direction, before, step, z, r, then, sum)                                       \
    sweep<direction, before, Pass<step, z, r, then>, sum>(engine, gate)

#include "solver/engines/host_schedules.h"
