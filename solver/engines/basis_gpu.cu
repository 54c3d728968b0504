// The products with GMRES's basis on the GPU: our kernels, or cuBLAS's gemv for the cuBLAS engine.
#include "runtime/libraries.cuh"
#include "runtime/ordered_sums.cuh"
#include "solver/engines/basis.h"

enum { THREADS = 256, COLUMNS_AT_ONCE = 8 };

// What entries are summed in.
template <typename Entry>
using Wide = std::conditional_t<std::is_same_v<Entry, Complex>, Complex, double>;

// A block takes a few columns over one slab, so that it reads w once for all of them.
template <typename Entry>
static __global__ __launch_bounds__(THREADS) void project_slabs(const State *s, Basis basis, int64_t rows,
                                                                const Entry *w) {
    constexpr int WIDTH = std::is_same_v<Entry, Complex> ? 2 : 1;
    __shared__ double room[COLUMNS_AT_ONCE * WIDTH][WARP];
    const int slab = (int)blockIdx.x % basis.slabs, first = (int)blockIdx.x / basis.slabs * COLUMNS_AT_ONCE;
    const int columns = s->hessenberg.column + 1 - first;
    if (s->status.halt || columns <= 0)
        return;
    const Entry *v = (const Entry *)basis.vectors + first * rows;
    Wide<Entry> sum[COLUMNS_AT_ONCE] = {};
    for (int64_t i = (int64_t)slab * THREADS + threadIdx.x; i < rows; i += (int64_t)basis.slabs * THREADS) {
        const Wide<Entry> entry = w[i];
#pragma unroll
        for (int c = 0; c < COLUMNS_AT_ONCE; c++)
            sum[c] += product_of(conjugate(c < columns ? (Wide<Entry>)v[c * rows + i] : 0), entry);
    }
#pragma unroll
    for (int k = 0; k < COLUMNS_AT_ONCE * WIDTH; k++) {
        const double total = block_sum(part_of(sum[k / WIDTH], k % WIDTH), room[k]);
        if (threadIdx.x == 0 && k / WIDTH < columns)
            basis.partial_sums[(int64_t)(first * WIDTH + k) * basis.slabs + slab] = total;
    }
}

// A block for each part of a weight.
static __global__ void sum_slabs(const State *s, Basis basis, Precision precision, void *weights) {
    const int part = (int)blockIdx.x;
    if (s->status.halt || part / precision_parts(precision) > s->hessenberg.column)
        return;
    double sum = 0;
    for (int slab = (int)threadIdx.x; slab < basis.slabs; slab += WARP)
        sum += basis.partial_sums[(int64_t)part * basis.slabs + slab];
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        store_real(weights, precision, part, sum);
}

template <typename Entry>
static __global__ void subtract_columns(const State *s, const int *closed, const Entry *v, int64_t rows,
                                        int extra, const Entry *weights, Entry *w) {
    const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (i >= rows || (closed && *closed))
        return;
    const int columns = s->hessenberg.column + extra;
    Entry entry = w[i];
#pragma unroll 8
    for (int c = 0; c < columns; c++)
        entry -= product_of(weights[c], v[c * rows + i]);
    w[i] = entry;
}

// y = alpha op(V) x + beta y. cuBLAS takes its scalars from the device, where the basis keeps -1, 0 and 1.
template <typename Entry>
static void basis_gemv(Engine *engine, cublasOperation_t operation, int columns, int alpha, const Entry *x,
                       int beta, Entry *y) {
    Device *device = engine->device;
    const Cublas *blas = device_cublas(device);
    const Entry *v = (const Entry *)engine->basis->vectors, *zero = (const Entry *)engine->basis->units + 1;
    const int rows = (int)engine->rows, stride = (int)padded_rows(engine->rows);
    if (rows == 0 && beta == 0) // a rank with no rows, whose sums cuBLAS would leave as they are
        device_fill(device, y, 0, columns * sizeof(Entry));
    if (!blas || columns == 0 || rows == 0)
        return;
    if constexpr (std::is_same_v<Entry, Complex>) {
        typedef cuDoubleComplex Pair;
        (void)CUBLAS_CALL(device, blas->cublasZgemv_v2(blas->handle, operation, rows, columns,
                                                       (const Pair *)(zero + alpha), (const Pair *)v, stride,
                                                       (const Pair *)x, 1, (const Pair *)(zero + beta),
                                                       (Pair *)y, 1));
    } else if constexpr (std::is_same_v<Entry, float>) {
        (void)CUBLAS_CALL(device, blas->cublasSgemv_v2(blas->handle, operation, rows, columns, zero + alpha,
                                                       v, stride, x, 1, zero + beta, y, 1));
    } else {
        (void)CUBLAS_CALL(device, blas->cublasDgemv_v2(blas->handle, operation, rows, columns, zero + alpha,
                                                       v, stride, x, 1, zero + beta, y, 1));
    }
}

template <typename Entry>
static void project(Engine *engine, VectorId w, int pass) {
    const Basis &basis = *engine->basis;
    const Entry *vector = (const Entry *)engine->vector[w];
    Entry *weights = (Entry *)basis.hessenberg.weights[pass];
    if (engine->kind == CGSOLVE_ENGINE_CUBLAS)
        return basis_gemv(engine, std::is_same_v<Entry, Complex> ? CUBLAS_OP_C : CUBLAS_OP_T,
                          basis.column + 1, 1, vector, 0, weights);
    const int columns = basis.hessenberg.restart;
    launch(engine->device, project_slabs<Entry>, basis.slabs * divide_up(columns, COLUMNS_AT_ONCE), THREADS,
           0, (const State *)engine->state, basis, padded_rows(engine->rows), vector);
    launch(engine->device, sum_slabs, columns * precision_parts(engine->precision), WARP, 0,
           (const State *)engine->state, basis, engine->precision, (void *)weights);
}

template <typename Entry>
static void subtract(Engine *engine, VectorId w, int pass, int extra, Gate gate) {
    const Basis &basis = *engine->basis;
    const Entry *weights = (const Entry *)basis.hessenberg.weights[pass];
    Entry *vector = (Entry *)engine->vector[w];
    const int64_t rows = padded_rows(engine->rows);
    if (engine->kind == CGSOLVE_ENGINE_CUBLAS)
        return basis_gemv(engine, CUBLAS_OP_N, basis.column + extra, -1, weights, 1, vector);
    launch(engine->device, subtract_columns<Entry>, divide_up(rows, THREADS), THREADS, 0,
           (const State *)engine->state, engine_gate_flag(engine, gate), (const Entry *)basis.vectors, rows,
           extra, weights, vector);
}

void basis_project_on_gpu(Engine *engine, VectorId w, int pass) {
    constexpr decltype(&project<double>) by_precision[] = {project<double>, project<float>, project<Complex>};
    by_precision[engine->precision](engine, w, pass);
}

void basis_subtract_on_gpu(Engine *engine, VectorId w, int pass, int extra, Gate gate) {
    constexpr decltype(&subtract<double>) by_precision[] = {subtract<double>, subtract<float>,
                                                            subtract<Complex>};
    by_precision[engine->precision](engine, w, pass, extra, gate);
}
