// The cuBLAS engine: every dot, norm, axpy and scaling is a cuBLAS call, with its scalar on the device.
//
// cuBLAS calls can't be skipped from the device, so a closed gate gives them factors that change nothing.
#include "runtime/libraries.cuh"
#include "solver/engines/engine.h"
#include "solver/methods/scalars.h"

// The numbers are in the engine's precision, each in the room of a double.
struct Factors {
    double added[MAX_SCALARS], subtracted[MAX_SCALARS], one; // for axpy; 0 behind a closed gate
    double scaling[MAX_SCALARS];                             // for scal; 1 behind a closed gate
    double sum[MAX_SUMS];
    int open, keeps;
};

static void *create_scratch(Device *device, int64_t) {
    return device_cublas(device) ? device_zeroed(device, 1, sizeof(Factors)) : nullptr;
}

// Here a step's words queue calls over all the rows.
struct Row {
    Engine *engine;
    Gate gate;
    const Cublas *blas;
    Factors *factors;
    unsigned summed;
    bool takes_norm;
};

// Calls the double or the single version of a level-1 function.
#define BLAS1(row, in_double, in_single, ...)                                                                \
    do {                                                                                                     \
        Device *device = (row)->engine->device;                                                              \
        const int n = (int)(row)->engine->rows;                                                              \
        if ((row)->engine->precision == PRECISION_SINGLE) {                                                  \
            typedef float Real;                                                                              \
            (void)CUBLAS_CALL(device, (row)->blas->in_single((row)->blas->handle, n, __VA_ARGS__));          \
        } else {                                                                                             \
            typedef double Real;                                                                             \
            (void)CUBLAS_CALL(device, (row)->blas->in_double((row)->blas->handle, n, __VA_ARGS__));          \
        }                                                                                                    \
    } while (0)

static void add_times(Row *row, VectorId y, const double *factor, VectorId x) {
    void **vector = row->engine->vector;
    BLAS1(row, cublasDaxpy_v2, cublasSaxpy_v2, (const Real *)factor, (Real *)vector[x], 1, (Real *)vector[y],
          1);
    engine_profile(row->engine, PART_UPDATE, row->gate, 3);
}

static void axpy(Row *row, VectorId y, ScalarId a, VectorId x) {
    add_times(row, y, &row->factors->added[a], x);
}

static void axmy(Row *row, VectorId y, ScalarId a, VectorId x) {
    add_times(row, y, &row->factors->subtracted[a], x);
}

static void add(Row *row, VectorId y, VectorId x) {
    add_times(row, y, &row->factors->one, x);
}

static void scale(Row *row, VectorId y, ScalarId a) {
    BLAS1(row, cublasDscal_v2, cublasSscal_v2, (const Real *)&row->factors->scaling[a],
          (Real *)row->engine->vector[y], 1);
    engine_profile(row->engine, PART_UPDATE, row->gate, 2);
}

static void dot(Row *row, SumId sum, VectorId x, VectorId y) {
    void **vector = row->engine->vector;
    BLAS1(row, cublasDdot_v2, cublasSdot_v2, (Real *)vector[x], 1, (Real *)vector[y], 1,
          (Real *)&row->factors->sum[sum]);
    row->summed |= 1U << sum;
    engine_profile(row->engine, PART_DOT, row->gate, x == y ? 1 : 2);
}

// Only the outer steps take norms, and they are in double.
static void norm(Row *row, VectorId x) {
    Engine *engine = row->engine;
    (void)CUBLAS_CALL(engine->device,
                      row->blas->cublasDnrm2_v2(row->blas->handle, (int)engine->rows,
                                                (double *)engine->vector[x], 1, row->factors->sum));
    row->takes_norm = true;
    engine_profile(engine, PART_DOT, row->gate, 1);
}

// y = x, or 0 without x, times an entry of `inverse` or else *uniform where those are given.
template <typename Real>
static __global__ void assign_kernel(int64_t rows, const int *open, void *y, const void *x,
                                     const void *inverse, const double *uniform) {
    if (!*open)
        return;
    const Real constant = uniform ? (Real)*uniform : 1, *from = (const Real *)x,
               *factor = (const Real *)inverse;
#pragma unroll 4
    for (int64_t i = thread_index(); i < rows; i += (int64_t)gridDim.x * blockDim.x)
        ((Real *)y)[i] = from ? (factor ? factor[i] : constant) * from[i] : 0;
}

static void assign(Row *row, const int *open, VectorId y, const void *x, const void *inverse,
                   const double *uniform) {
    Engine *engine = row->engine;
    const int64_t blocks =
        min64(divide_up(engine->rows, 256), 16 * (int64_t)engine->device->gpu.multiprocessors);
    launch(engine->device,
           engine->precision == PRECISION_SINGLE ? assign_kernel<float> : assign_kernel<double>, blocks, 256,
           0, engine->rows, open, engine->vector[y], x, inverse, uniform);
}

static void copy(Row *row, VectorId y, VectorId x) {
    assign(row, &row->factors->open, y, row->engine->vector[x], nullptr, nullptr);
    engine_profile(row->engine, PART_UPDATE, row->gate, 2);
}

static void zero(Row *row, VectorId y) {
    assign(row, &row->factors->open, y, nullptr, nullptr, nullptr);
    engine_profile(row->engine, PART_UPDATE, row->gate, 1);
}

static void keep(Row *row) {
    assign(row, &row->factors->keeps, BEST, row->engine->vector[CORRECTION], nullptr, nullptr);
    engine_profile(row->engine, PART_UPDATE, row->gate, 0);
}

static void apply_diagonal(Row *row, VectorId z, VectorId r) {
    Engine *engine = row->engine;
    const void *inverse = engine->m->inverse_diagonal;
    assign(row, &row->factors->open, z, engine->vector[r], inverse, &engine->state->uniform);
    engine_profile(engine, PART_PRECOND, row->gate, inverse ? 3 : 2);
}

template <void BEFORE(State *)>
static __global__ void open_sweep(State *s, const int *closed, Precision precision, Factors *factors) {
    if (closed && *closed)
        s->status.settled = 1;
    else
        BEFORE(s);
    const bool open = !closed || !s->status.settled;
    const State now = *s;
    factors->open = open;
    factors->keeps = open && now.status.keep_now;
    store_real(&factors->one, precision, 0, open ? 1 : 0);
#pragma unroll
    for (int c = 0; c < MAX_SCALARS; c++) {
        store_real(&factors->added[c], precision, 0, open ? now.scalar[c] : 0);
        store_real(&factors->subtracted[c], precision, 0, open ? -now.scalar[c] : 0);
        store_real(&factors->scaling[c], precision, 0, open ? now.scalar[c] : 1);
    }
}

template <void AFTER(State *)>
static __global__ void take_sums(State *s, unsigned summed, bool takes_norm, Precision precision,
                                 const Factors *factors) {
    if (!factors->open)
        return;
    for (int i = 0; i < MAX_SUMS; i++) {
        if (takes_norm) { // as total_norm() expects it
            const double shifted = factors->sum[0] * (i == 0 ? 1 / NORM_SHIFT : i == 1 ? 1 : NORM_SHIFT);
            s->sum[i] = shifted * shifted;
        } else if (summed >> i & 1) {
            s->sum[i] = load_real(&factors->sum[i], precision, 0);
        }
    }
    AFTER(s);
}

typedef void SumKernel(State *, unsigned, bool, Precision, const Factors *);

template <void BEFORE(State *)>
static void sweep(Engine *engine, Gate gate, void (*step)(Row *), VectorId z, VectorId r, void (*then)(Row *),
                  SumKernel *sum) {
    Device *device = engine->device;
    Row row = {engine, gate, device_cublas(device), (Factors *)engine->scratch, 0, false};
    if (!row.blas)
        return;
    launch(device, open_sweep<BEFORE>, 1, 1, 0, engine->state, engine_gate_flag(engine, gate),
           engine->precision, row.factors);
    step(&row);
    if (z != NO_VECTOR)
        apply_diagonal(&row, z, r);
    then(&row);
    const bool travels = device->ranks != nullptr;
    if (sum || row.summed) {
        launch(device, sum && !travels ? sum : take_sums<no_scalars>, 1, 1, 0, engine->state, row.summed,
               row.takes_norm, engine->precision, (const Factors *)row.factors);
        engine_profile(engine, PART_DOT, gate, 0);
    }
    engine->unshared_sums |= row.takes_norm ? (1U << MAX_SUMS) - 1 : row.summed;
    if (sum && travels) {
        engine_share_sums(engine, gate);
        launch(device, sum, 1, 1, 0, engine->state, 0U, false, engine->precision,
               (const Factors *)row.factors);
    }
}

#define STEP(name) static void name(Row *row)
#define SUM(after) take_sums<after>
#define NO_SUM nullptr
#define DIAGONAL_SWEEP(gate, direction, before, step, z, r, then, sum)                                       \
    sweep<before>(engine, gate, step, z, r, then, sum)

#define ENGINE_SCHEDULES cublas_either
#include "solver/engines/host_schedules.h"
