// The products with GMRES's basis on the GPU: our kernels, or cuBLAS's gemv for the cuBLAS engine.
#include "runtime/libraries.cuh"
#include "runtime/relay.cuh"
#include "solver/engines/basis.h"

enum { THREADS = 256, COLUMNS_AT_ONCE = 8 };

// A block takes a few columns over one slab, so that it reads w once for all of them.
template <typename Real>
static __global__ __launch_bounds__(THREADS) void project_slabs(const State *s, Basis basis, int64_t rows,
                                                                const Real *w) {
    __shared__ double room[COLUMNS_AT_ONCE][WARP];
    const int slab = (int)blockIdx.x % basis.slabs, first = (int)blockIdx.x / basis.slabs * COLUMNS_AT_ONCE;
    const int columns = s->hessenberg.column + 1 - first;
    if (s->status.halt || columns <= 0)
        return;
    const Real *v = (const Real *)basis.vectors + first * rows;
    double sum[COLUMNS_AT_ONCE] = {};
    for (int64_t i = (int64_t)slab * THREADS + threadIdx.x; i < rows; i += (int64_t)basis.slabs * THREADS) {
        const double entry = w[i];
#pragma unroll
        for (int c = 0; c < COLUMNS_AT_ONCE; c++)
            sum[c] += (c < columns ? (double)v[c * rows + i] : 0) * entry;
    }
#pragma unroll
    for (int c = 0; c < COLUMNS_AT_ONCE; c++) {
        const double total = block_sum(sum[c], room[c]);
        if (threadIdx.x == 0 && c < columns)
            basis.partial_sums[(int64_t)(first + c) * basis.slabs + slab] = total;
    }
}

template <typename Real>
static __global__ void sum_slabs(const State *s, Basis basis, Real *weights) {
    const int column = (int)blockIdx.x;
    if (s->status.halt || column > s->hessenberg.column)
        return;
    double sum = 0;
    for (int slab = (int)threadIdx.x; slab < basis.slabs; slab += WARP)
        sum += basis.partial_sums[(int64_t)column * basis.slabs + slab];
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        weights[column] = (Real)sum;
}

template <typename Real>
static __global__ void subtract_columns(const State *s, const int *closed, const Real *v, int64_t rows,
                                        int extra, const Real *weights, Real *w) {
    const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (i >= rows || (closed && *closed))
        return;
    const int columns = s->hessenberg.column + extra;
    Real entry = w[i];
#pragma unroll 8
    for (int c = 0; c < columns; c++)
        entry -= weights[c] * v[c * rows + i];
    w[i] = entry;
}

// y = alpha op(V) x + beta y. cuBLAS takes its scalars from the device, where the basis keeps -1, 0 and 1.
template <typename Real>
static void basis_gemv(Engine *engine, cublasOperation_t operation, int columns, int alpha, const Real *x,
                       int beta, Real *y) {
    Device *device = engine->device;
    const Cublas *blas = device_cublas(device);
    const Real *v = (const Real *)engine->basis->vectors, *zero = (const Real *)engine->basis->units + 1;
    const int rows = (int)engine->rows, stride = (int)padded_rows(engine->rows);
    if (rows == 0 && beta == 0) // a rank with no rows, whose sums cuBLAS would leave as they are
        device_fill(device, y, 0, columns * sizeof(Real));
    if (!blas || columns == 0 || rows == 0)
        return;
    if constexpr (sizeof(Real) == sizeof(float))
        (void)CUBLAS_CALL(device, blas->cublasSgemv_v2(blas->handle, operation, rows, columns, zero + alpha,
                                                       v, stride, x, 1, zero + beta, y, 1));
    else
        (void)CUBLAS_CALL(device, blas->cublasDgemv_v2(blas->handle, operation, rows, columns, zero + alpha,
                                                       v, stride, x, 1, zero + beta, y, 1));
}

template <typename Real>
static void project(Engine *engine, VectorId w, int pass) {
    const Basis &basis = *engine->basis;
    const Real *vector = (const Real *)engine->vector[w];
    Real *weights = (Real *)basis.hessenberg.weights[pass];
    if (engine->kind == CGSOLVE_ENGINE_CUBLAS)
        return basis_gemv(engine, CUBLAS_OP_T, basis.column + 1, 1, vector, 0, weights);
    const int columns = basis.hessenberg.restart;
    launch(engine->device, project_slabs<Real>, basis.slabs * divide_up(columns, COLUMNS_AT_ONCE), THREADS, 0,
           (const State *)engine->state, basis, padded_rows(engine->rows), vector);
    launch(engine->device, sum_slabs<Real>, columns, WARP, 0, (const State *)engine->state, basis, weights);
}

template <typename Real>
static void subtract(Engine *engine, VectorId w, int pass, int extra, Gate gate) {
    const Basis &basis = *engine->basis;
    const Real *weights = (const Real *)basis.hessenberg.weights[pass];
    Real *vector = (Real *)engine->vector[w];
    const int64_t rows = padded_rows(engine->rows);
    if (engine->kind == CGSOLVE_ENGINE_CUBLAS)
        return basis_gemv(engine, CUBLAS_OP_N, basis.column + extra, -1, weights, 1, vector);
    launch(engine->device, subtract_columns<Real>, divide_up(rows, THREADS), THREADS, 0,
           (const State *)engine->state, engine_gate_flag(engine, gate), (const Real *)basis.vectors, rows,
           extra, weights, vector);
}

void basis_project_on_gpu(Engine *engine, VectorId w, int pass) {
    (engine->precision == PRECISION_SINGLE ? project<float> : project<double>)(engine, w, pass);
}

void basis_subtract_on_gpu(Engine *engine, VectorId w, int pass, int extra, Gate gate) {
    (engine->precision == PRECISION_SINGLE ? subtract<float> : subtract<double>)(engine, w, pass, extra,
                                                                                 gate);
}
