// cuSPARSE's sliced ELLPACK product.
#include <dlfcn.h>
#include <stdlib.h>

#include "bench/peers.h"
#include "runtime/memory.h"
#include "spmv/cusparse_call.cuh"

#if CUSPARSE_VERSION < 12100 // the format came with CUDA 12.1.1

Operator *sell_create(Device *, const Problem *, int) {
    return nullptr;
}

#else

namespace {

enum { BLOCK = 256, MOST_PADDING = 3 };

struct Sell {
    Operator base;
    CusparseCall call;
    int32_t *slice_start, *column;
    double *value;
};

__global__ void fill_slices(Csr a, int slice_rows, const int32_t *slice_start, int32_t *column,
                            double *value) {
    const int64_t row = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= a.rows)
        return;
    int64_t place = slice_start[row / slice_rows] + row % slice_rows;
    for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++, place += slice_rows) {
        column[place] = a.column[k];
        value[place] = a.value[k];
    }
}

// Returns the number of entries with padding. The offsets are valid only if that fits in 32 bits.
int64_t find_slice_starts(const Csr *a, int slice_rows, int32_t *slice_start) {
    int64_t padded = 0;
    *slice_start = 0;
    for (int64_t first = 0; first < a->rows; first += slice_rows) {
        int64_t longest = 0;
        for (int64_t row = first; row < min64(first + slice_rows, a->rows); row++)
            longest = max64(longest, a->row_start[row + 1] - a->row_start[row]);
        padded += longest * slice_rows;
        *++slice_start = (int32_t)padded;
    }
    return padded;
}

void multiply(Operator *a, const Product *product) {
    ((Sell *)a)->call.multiply(product->alpha, product->x, product->beta, product->y);
}

void destroy(Operator *a) {
    Sell *m = (Sell *)a;
    m->call.release();
    void *blocks[] = {m->slice_start, m->column, m->value};
    for (void *block : blocks)
        device_free(a->device, block);
    free(m);
}

// NULL where the installed cuSPARSE is older than the format.
decltype(&cusparseCreateSlicedEll) find_constructor(Device *device) {
    const Cusparse *sparse = device_cusparse(device);
    return (decltype(&cusparseCreateSlicedEll))(sparse ? dlsym(sparse->library, "cusparseCreateSlicedEll")
                                                       : nullptr);
}

void describe(Sell *m, const Problem *problem, int64_t padded, int slice_rows) {
    Device *device = m->base.device;
    const auto create_sliced_ell = find_constructor(device);
    const Csr *a = &problem->host;
    (void)CUSPARSE_CALL(device,
                        create_sliced_ell(&m->call.matrix, a->rows, a->columns, a->nnz, padded, slice_rows,
                                          m->slice_start, m->column, m->value, CUSPARSE_INDEX_32I,
                                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    m->call.prepare(a->rows, a->columns, problem->b, problem->x);
}

Sell *build(Device *device, const Problem *problem, int slice_rows, const int32_t *slice_start,
            int64_t padded) {
    Sell *m = (Sell *)host_zeroed(&device->error, 1, sizeof *m);
    if (!m)
        return nullptr;
    const Csr *a = &problem->on_device;
    const int64_t offsets = divide_up(a->rows, slice_rows) + 1;
    m->base.apply = multiply;
    m->base.destroy = destroy;
    m->base.device = device;
    m->base.rows = a->rows;
    m->base.columns = a->columns;
    m->call.device = device;
    m->call.library = device_cusparse(device);
    m->call.precision = PRECISION_DOUBLE;
    m->call.algorithm = CUSPARSE_SPMV_SELL_ALG1;
    m->slice_start = (int32_t *)device_alloc(device, offsets, sizeof(int32_t));
    m->column = (int32_t *)device_alloc(device, padded, sizeof(int32_t));
    m->value = (double *)device_zeroed(device, padded, sizeof(double));
    device_upload(device, m->slice_start, slice_start, offsets * sizeof(int32_t));
    device_fill(device, m->column, 0xff, padded * sizeof(int32_t)); // -1 marks padding
    launch(device, fill_slices, divide_up(a->rows, BLOCK), BLOCK, 0, *a, slice_rows, m->slice_start,
           m->column, m->value);
    describe(m, problem, padded, slice_rows);
    return m;
}

} // namespace

Operator *sell_create(Device *device, const Problem *problem, int slice_rows) {
    const Csr *a = &problem->host;
    int32_t *slice_start =
        (int32_t *)host_alloc(&device->error, divide_up(a->rows, slice_rows) + 1, sizeof(int32_t));
    if (!slice_start)
        return nullptr;
    const int64_t padded = find_slice_starts(a, slice_rows, slice_start);
    Sell *m = padded <= min64(MOST_PADDING * a->nnz, INT32_MAX) && find_constructor(device)
                  ? build(device, problem, slice_rows, slice_start, padded)
                  : nullptr;
    free(slice_start);
    if (device_ok(device))
        return (Operator *)m;
    operator_destroy((Operator *)m);
    return nullptr;
}

#endif
