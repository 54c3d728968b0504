// The cuBLAS engine: every dot, norm, axpy and scaling is a cuBLAS call, with its scalar on the device.
// Included once for real vectors of either precision, and once for complex ones.
//
// cuBLAS calls can't be skipped from the device, so a closed gate gives them factors that change nothing.
#pragma once

#include "runtime/libraries.cuh"
#include "solver/engines/engine.h"
#include "solver/methods/scalars.h"

namespace { // these types differ with Scalar

// The numbers are in the engine's precision, each in the room of a Scalar.
struct Factors {
    Scalar added[MAX_SCALARS], subtracted[MAX_SCALARS], one; // for axpy; 0 behind a closed gate
    Scalar scaling[MAX_SCALARS];                             // for scal; 1 behind a closed gate
    Scalar sum[MAX_SUMS];
    int open, keeps;
};

// Here a step's words queue calls over all the rows.
struct Row {
    Engine *engine;
    Gate gate;
    const Cublas *blas;
    Factors *factors;
    unsigned summed;
    bool takes_norm;
};

} // namespace

static void *create_scratch(Device *device, int64_t) {
    return device_cublas(device) ? device_zeroed(device, 1, sizeof(Factors)) : nullptr;
}

// Calls the version of a level-1 function that suits the engine. The arguments may name its type, Entry.
#define BLAS1_IN(Type, row, function, ...)                                                                   \
    do {                                                                                                     \
        typedef Type Entry;                                                                                  \
        (void)CUBLAS_CALL((row)->engine->device,                                                             \
                          (function)((row)->blas->handle, (int)(row)->engine->rows, __VA_ARGS__));           \
    } while (0)
#define BLAS1(row, in_double, in_single, in_complex, ...)                                                    \
    do {                                                                                                     \
        if (SCALAR_PARTS == 2)                                                                               \
            BLAS1_IN(cuDoubleComplex, row, (row)->blas->in_complex, __VA_ARGS__);                            \
        else if ((row)->engine->precision == PRECISION_SINGLE)                                               \
            BLAS1_IN(float, row, (row)->blas->in_single, __VA_ARGS__);                                       \
        else                                                                                                 \
            BLAS1_IN(double, row, (row)->blas->in_double, __VA_ARGS__);                                      \
    } while (0)

static void add_times(Row *row, VectorId y, const Scalar *factor, VectorId x) {
    void **vector = row->engine->vector;
    BLAS1(row, cublasDaxpy_v2, cublasSaxpy_v2, cublasZaxpy_v2, (const Entry *)factor, (Entry *)vector[x], 1,
          (Entry *)vector[y], 1);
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
    BLAS1(row, cublasDscal_v2, cublasSscal_v2, cublasZscal_v2, (const Entry *)&row->factors->scaling[a],
          (Entry *)row->engine->vector[y], 1);
    engine_profile(row->engine, PART_UPDATE, row->gate, 2);
}

static void add_products(Row *row, SumId sum, VectorId x, VectorId y, bool unconjugated) {
    void **vector = row->engine->vector;
    void *result = &row->factors->sum[sum];
    if (unconjugated)
        BLAS1_IN(cuDoubleComplex, row, row->blas->cublasZdotu_v2, (Entry *)vector[x], 1, (Entry *)vector[y],
                 1, (Entry *)result);
    else
        BLAS1(row, cublasDdot_v2, cublasSdot_v2, cublasZdotc_v2, (Entry *)vector[x], 1, (Entry *)vector[y], 1,
              (Entry *)result);
    row->summed |= 1U << sum;
    engine_profile(row->engine, PART_DOT, row->gate, x == y ? 1 : 2);
}

static void dot(Row *row, SumId sum, VectorId x, VectorId y) {
    add_products(row, sum, x, y, false);
}

static void form(Row *row, SumId sum, VectorId x, VectorId y) {
    add_products(row, sum, x, y, row->engine->unconjugated);
}

// Only the outer steps take norms, and never in single precision.
static void norm(Row *row, VectorId x) {
    Engine *engine = row->engine;
    double *result = (double *)row->factors->sum;
    if (SCALAR_PARTS == 2)
        BLAS1_IN(cuDoubleComplex, row, row->blas->cublasDznrm2_v2, (Entry *)engine->vector[x], 1, result);
    else
        BLAS1_IN(double, row, row->blas->cublasDnrm2_v2, (Entry *)engine->vector[x], 1, result);
    row->takes_norm = true;
    engine_profile(engine, PART_DOT, row->gate, 1);
}

// y = x, or 0 without x, times an entry of `inverse` or else *uniform where those are given.
template <typename Entry>
static __global__ void assign_kernel(int64_t rows, const int *open, void *y, const void *x,
                                     const void *inverse, const double *uniform) {
    if (!*open)
        return;
    const Entry constant = uniform ? (Entry)*uniform : 1, *from = (const Entry *)x,
                *factor = (const Entry *)inverse;
#pragma unroll 4
    for (int64_t i = thread_index(); i < rows; i += (int64_t)gridDim.x * blockDim.x)
        ((Entry *)y)[i] = from ? product_of(factor ? factor[i] : constant, from[i]) : 0;
}

static void assign(Row *row, const int *open, VectorId y, const void *x, const void *inverse,
                   const double *uniform) {
    Engine *engine = row->engine;
    const int64_t blocks =
        min64(divide_up(engine->rows, 256), 16 * (int64_t)engine->device->gpu.multiprocessors);
    launch(engine->device,
           engine->precision == PRECISION_SINGLE ? assign_kernel<float> : assign_kernel<Scalar>, blocks, 256,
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
    store_working(&factors->one, precision, 0, open ? 1 : 0);
#pragma unroll
    for (int c = 0; c < MAX_SCALARS; c++) {
        const Scalar factor = get(&now, (ScalarId)c);
        store_working(&factors->added[c], precision, 0, open ? factor : 0);
        store_working(&factors->subtracted[c], precision, 0, open ? -factor : 0);
        store_working(&factors->scaling[c], precision, 0, open ? factor : 1);
    }
}

template <void AFTER(State *)>
static __global__ void take_sums(State *s, unsigned summed, bool takes_norm, Precision precision,
                                 const Factors *factors) {
    if (!factors->open)
        return;
    for (int i = 0; i < SUM_PARTS; i++) {
        const int sum = i / SCALAR_PARTS;
        if (takes_norm) { // as total_norm() expects it
            const double shifted = real_part(factors->sum[0]) * (sum == 0   ? 1 / NORM_SHIFT
                                                                 : sum == 1 ? 1
                                                                            : NORM_SHIFT);
            s->sum[i] = i % SCALAR_PARTS ? 0 : shifted * shifted;
        } else if (summed >> sum & 1) {
            s->sum[i] = part_of(load_working(&factors->sum[sum], precision, 0), i % SCALAR_PARTS);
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

#include "solver/engines/host_schedules.h"
