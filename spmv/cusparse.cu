// cuSPARSE's CSR product as an Operator, for comparison with CSR5.
#include "spmv/operator.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/atomic.h"
#include "runtime/memory.h"
#include "spmv/cusparse_call.cuh"
#include "spmv/gpu/segmented_sum.cuh"

namespace {

enum { BLOCK = 256, MOST_VALUE_BLOCKS = 1024, VECTOR_ALIGNMENT = 16, ROW_LANES = 8 };

// cuSPARSE wants offsets and columns of one width.
struct IndexArray {
    void *data;
    bool wide;

    __device__ int64_t get(int64_t i) const { return wide ? ((int64_t *)data)[i] : ((int32_t *)data)[i]; }
    __device__ void set(int64_t i, int64_t index) const {
        if (wide)
            ((int64_t *)data)[i] = index;
        else
            ((int32_t *)data)[i] = (int32_t)index;
    }
};

struct CusparseCsr {
    Operator base;
    CusparseCall call;
    IndexArray row_start, column;
    void *value;
    void *aligned_x, *aligned_y; // stand in for vectors that aren't aligned as cuSPARSE needs
};

template <typename... Parameters, typename... Arguments>
void launch_over(Device *device, void (*kernel)(Parameters...), int64_t count, Arguments... arguments) {
    launch(device, kernel, divide_up(count, BLOCK), BLOCK, 0, count, arguments...);
}

__global__ void copy_indices(int64_t count, IndexArray to, IndexArray from) {
    const int64_t i = thread_index();
    if (i < count)
        to.set(i, from.get(i));
}

__global__ void copy_reals(int64_t count, void *to, Precision to_precision, const void *from,
                           Precision from_precision, double factor) {
    const int64_t i = thread_index();
    if (i < count)
        store_real(to, to_precision, i, factor == 0 ? 0 : factor * load_real(from, from_precision, i));
}

// Without its sign, a double orders as its bits do, and NaN comes above infinity.
__global__ void store_values(int64_t count, void *to, Precision precision, const double *from, int exponent,
                             int64_t *largest_bits) {
    int64_t largest = 0;
    for (int64_t i = thread_index(); i < count; i += (int64_t)gridDim.x * blockDim.x) {
        const double value = from[i];
        largest = max64(largest, __double_as_longlong(value) & INT64_MAX);
        store_real(to, precision, i, ldexp(value, exponent));
    }
    atomic_max64(largest_bits, largest);
}

__global__ void search_diagonal(int64_t rows, CusparseCsr m, double *diagonal) {
    const int64_t row = thread_index();
    if (row >= rows)
        return;
    const int64_t end = m.row_start.get(row + 1);
    int64_t low = m.row_start.get(row);
    for (int64_t high = end; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (m.column.get(middle) < row)
            low = middle + 1;
        else
            high = middle;
    }
    store_scalar(diagonal, full_precision(m.base.precision), row,
                 low < end && m.column.get(low) == row ? load_scalar(m.value, m.base.precision, low) : 0);
}

__global__ void sum_residual(int64_t lanes, CusparseCsr m, Residual residual) {
    const int64_t lane = thread_index(), row = lane / ROW_LANES;
    const int64_t end = lane < lanes ? m.row_start.get(row + 1) : 0;
    Compensated sum = {};
#pragma unroll 4
    for (int64_t k = lane < lanes ? m.row_start.get(row) + lane % ROW_LANES : 0; k < end; k += ROW_LANES)
        sum += residual_term(residual, (const double *)m.value, k, (int32_t)m.column.get(k));
    segmented_sum(sum, lane % ROW_LANES == 0);
    if (lane < lanes && lane % ROW_LANES == ROW_LANES - 1)
        finish_residual(residual, row, sum);
}

int64_t parts_of(const Operator *a, int64_t entries) {
    return entries * precision_parts(a->precision);
}

bool is_aligned(const void *vector) {
    return (uintptr_t)vector % VECTOR_ALIGNMENT == 0;
}

void multiply(Operator *a, const Product *product) {
    const CusparseCsr *m = (CusparseCsr *)a;
    Device *device = a->device;
    if (a->nnz == 0) {
        launch_over(device, copy_reals, parts_of(a, a->rows), product->y, a->precision, product->z,
                    a->precision, product->beta);
        return;
    }
    const size_t entry_bytes = precision_bytes(a->precision);
    void *x = is_aligned(product->x) ? (void *)product->x : m->aligned_x;
    void *y = is_aligned(product->y) ? product->y : m->aligned_y;
    if (x != product->x)
        device_copy(device, x, product->x, a->columns * entry_bytes);
    if (product->beta != 0 && y != product->z)
        device_copy(device, y, product->z, a->rows * entry_bytes);
    m->call.multiply(product->alpha, x, product->beta, y);
    if (y != product->y)
        device_copy(device, product->y, y, a->rows * entry_bytes);
}

void write_residual(Operator *a, Residual residual) {
    launch_over(a->device, sum_residual, (int64_t)a->rows * ROW_LANES, *(CusparseCsr *)a, residual);
}

void write_diagonal(Operator *a, double *diagonal) {
    launch_over(a->device, search_diagonal, a->rows, *(CusparseCsr *)a, diagonal);
}

double set_values(Operator *a, const double *values, double *diagonal) {
    Device *device = a->device;
    int64_t *largest_bits = (int64_t *)device_zeroed(device, 1, sizeof(int64_t));
    launch(device, store_values, min64(divide_up(a->nnz, BLOCK), MOST_VALUE_BLOCKS), BLOCK, 0,
           parts_of(a, a->nnz), ((CusparseCsr *)a)->value, a->precision, values, a->scale_exponent,
           largest_bits);
    if (diagonal)
        write_diagonal(a, diagonal);
    double largest = 0;
    device_download(device, &largest, largest_bits, sizeof largest);
    device_free(device, largest_bits);
    return largest;
}

void export_csr(Operator *a, Csr *csr) {
    const CusparseCsr *m = (CusparseCsr *)a;
    Device *device = a->device;
    launch_over(device, copy_indices, (int64_t)a->rows + 1, IndexArray{csr->row_start, true}, m->row_start);
    launch_over(device, copy_indices, a->nnz, IndexArray{csr->column, false}, m->column);
    launch_over(device, copy_reals, parts_of(a, a->nnz), csr->value, PRECISION_DOUBLE, m->value, a->precision,
                1.0);
}

void destroy(Operator *a) {
    CusparseCsr *m = (CusparseCsr *)a;
    m->call.release();
    device_free_each(a->device, m->row_start.data, m->column.data, m->value, m->aligned_x, m->aligned_y);
    free(m);
}

// Takes `array` over if it has the right width already, and otherwise replaces it.
template <typename Index>
IndexArray adopt_indices(Device *device, Index **array, int64_t count, bool wide) {
    const IndexArray given = {*array, sizeof(Index) == sizeof(int64_t)};
    *array = nullptr;
    if (given.wide == wide)
        return given;
    const IndexArray resized = {device_alloc(device, count, wide ? sizeof(int64_t) : sizeof(int32_t)), wide};
    launch_over(device, copy_indices, count, resized, given);
    device_free(device, given.data);
    return resized;
}

void adopt_arrays(CusparseCsr *m, Csr *a, bool wide) {
    Device *device = m->base.device;
    const size_t entry_bytes = precision_bytes(m->base.precision), index_bytes = wide ? 8 : 4;
    const double *values = a->value;
    m->row_start = adopt_indices(device, &a->row_start, (int64_t)a->rows + 1, wide);
    m->column = adopt_indices(device, &a->column, a->nnz, wide);
    if (m->base.precision != PRECISION_SINGLE) {
        m->value = a->value;
        a->value = nullptr;
    } else {
        m->value = device_alloc(device, a->nnz, entry_bytes);
    }
    if (m->value != values || m->base.scale_exponent != 0)
        operator_set_values(&m->base, values, nullptr);
    m->aligned_x = device_zeroed(device, a->columns, entry_bytes);
    m->base.unfinished_y = m->aligned_y = device_zeroed(device, a->rows, entry_bytes);
    m->base.bytes_read =
        (double)a->nnz * (double)(entry_bytes + index_bytes) + (a->rows + 1.0) * (double)index_bytes;
}

void describe_and_preprocess(CusparseCsr *m) {
    const Operator *a = &m->base;
    CusparseCall *call = &m->call;
    const cusparseIndexType_t index = m->column.wide ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
    (void)CUSPARSE_CALL(
        a->device, call->library->cusparseCreateCsr(&call->matrix, a->rows, a->columns, a->nnz,
                                                    m->row_start.data, m->column.data, m->value, index, index,
                                                    CUSPARSE_INDEX_BASE_ZERO, call->value_type()));
    call->prepare(a->rows, a->columns, m->aligned_x, m->aligned_y);
    // The first product loads kernels, which is best kept out of a capture.
    call->multiply(1, m->aligned_x, 0, m->aligned_y);
}

const EntryAccess ENTRIES = {write_residual, set_values, write_diagonal, export_csr};

} // namespace

Operator *cusparse_adopt(Device *device, Csr *a, const OperatorOptions *options) {
    if (!device->is_gpu)
        fail(&device->error, STATUS_BAD_ARGUMENT, "cuSPARSE needs a GPU");
    const Cusparse *library = device_ok(device) ? device_cusparse(device) : nullptr;
    CusparseCsr *m = library ? (CusparseCsr *)host_zeroed(&device->error, 1, sizeof *m) : nullptr;
    if (m) {
        m->base = operator_base(device, a, options);
        m->base.apply = multiply;
        m->base.destroy = destroy;
        m->base.entries = &ENTRIES;
        m->call.device = device;
        m->call.library = library;
        m->call.precision = m->base.precision;
        m->call.algorithm = options->cusparse_alg1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2;
        // The margin keeps cuSPARSE's own 32-bit arithmetic clear of overflow.
        adopt_arrays(m, a, options->cusparse_wide_indices || a->nnz + a->rows > INT32_MAX - (1 << 20));
        if (a->nnz > 0)
            describe_and_preprocess(m);
    }
    csr_device_free(device, a);
    if (device_ok(device))
        return (Operator *)m;
    operator_destroy((Operator *)m);
    return nullptr;
}
