// The cgsolve_operator calls: CSR5 products by themselves.
#include <float.h>
#include <stdlib.h>

#include "matrices/inspect.h"
#include "precond/amg/blocks.h"
#include "runtime/memory.h"
#include "solver/api/arguments.h"
#include "solver/api/conversion.h"
#include "solver/api/operator_loops.h"
#include "spmv/operator.h"

struct cgsolve_operator {
    Device *device;
    void *stream;
    Import *import;
    OperatorOptions tiling;
    Operator *a;
    Operator *transposed; // made by the first such product with these values
    bool values_refused;
    // On the GPU, for a caller's host vectors; allocated by the first product that needs them.
    void *per_column, *per_row;
};

static bool fits_single(Device *device, double largest) {
    return largest <= FLT_MAX ||
           fail(&device->error, STATUS_BAD_INPUT,
                "the matrix has a value of %g, too large for single precision", largest);
}

static void build_operator(cgsolve_operator *op, const cgsolve_sparse *input,
                           const cgsolve_options *options) {
    Device *device = op->device;
    Csr a;
    CsrFacts facts;
    op->import = import_for_products(device, input, options, &a);
    if (op->import && op->tiling.precision == PRECISION_SINGLE && csr_inspect(device, &a, &facts))
        fits_single(device, facts.largest_magnitude);
    op->a = operator_adopt(device, &a, &op->tiling);
    device_trim(device);
}

static void build_transposed(cgsolve_operator *op) {
    Device *device = op->device;
    BlockCsr a = {.height = 1, .width = 1};
    if (!operator_export_csr(op->a, &a.csr))
        return;
    Csr transposed = transposed_pattern(device, &a).csr;
    transposed.is_complex = a.csr.is_complex;
    transposed.value = device_alloc(device, a.csr.nnz + CSR_PADDING, precision_bytes(csr_precision(&a.csr)));
    const int lanes = lanes_for(device, transposed.rows, transposed.nnz);
    mirror_values(device, (int64_t)transposed.rows * lanes, (Mirroring){a.csr, transposed, lanes});
    csr_device_free(device, &a.csr);
    op->transposed = operator_adopt(device, &transposed, &op->tiling);
    device_trim(device);
}

bool read_operator_options(const cgsolve_options *given, cgsolve_options *options, OperatorOptions *tiling,
                           Error *error) {
    if (!read_options(given, options, error) || !refuse_ranks(options, "a product by itself", error))
        return false;
    options->blas = CGSOLVE_BLAS_FUSED;
    *tiling = (OperatorOptions){
        .precision = options->precision == CGSOLVE_PRECISION_SINGLE ? PRECISION_SINGLE : PRECISION_DOUBLE,
        .sigma = options->sigma,
        .cusparse = options->spmv == CGSOLVE_SPMV_CUSPARSE};
    return options->precision != CGSOLVE_PRECISION_MIXED ||
           fail(error, STATUS_BAD_ARGUMENT, "a product is in double or single precision, not mixed");
}

static cgsolve_status leave(cgsolve_operator *op, cgsolve_error *out) {
    device_leave(op->device);
    return report_error(&op->device->error, out);
}

cgsolve_status cgsolve_operator_create(const cgsolve_sparse *a, const cgsolve_options *given,
                                       cgsolve_operator **created, cgsolve_error *out) {
    if (!created)
        return refuse_null("the place for the operator", out);
    *created = NULL;
    Error error = {0};
    cgsolve_options options;
    OperatorOptions tiling;
    cgsolve_operator *op =
        read_operator_options(given, &options, &tiling, &error) ? host_zeroed(&error, 1, sizeof *op) : NULL;
    options.context = NULL;
    if (!op || !(op->device = open_device(&options, NULL, &error))) {
        free(op);
        return report_error(&error, out);
    }
    op->stream = options.stream;
    op->tiling = tiling;
    device_enter(op->device, true, op->stream);
    build_operator(op, a, &options);
    const cgsolve_status status = leave(op, out);
    if (status == CGSOLVE_OK)
        *created = op;
    else
        cgsolve_operator_destroy(op);
    return status;
}

void cgsolve_operator_destroy(cgsolve_operator *op) {
    if (!op)
        return;
    device_enter(op->device, false, NULL);
    device_free_each(op->device, op->per_column, op->per_row);
    operator_destroy(op->transposed);
    operator_destroy(op->a);
    import_destroy(op->import);
    device_leave(op->device);
    device_close(op->device);
    free(op);
}

cgsolve_status cgsolve_operator_set_stream(cgsolve_operator *op, void *stream, cgsolve_error *out) {
    if (!op)
        return refuse_null("the operator", out);
    op->stream = stream;
    return report_error(&(const Error){0}, out);
}

cgsolve_status cgsolve_operator_set_values(cgsolve_operator *op, const void *values, cgsolve_memory memory,
                                           cgsolve_error *out) {
    if (!op)
        return refuse_null("the operator", out);
    Device *device = op->device;
    device_enter(device, memory == CGSOLVE_GPU, op->stream);
    const double *ordered = import_values(op->import, values, memory);
    if (device_ok(device)) {
        operator_destroy(op->transposed);
        op->transposed = NULL;
        const double largest = operator_set_values(op->a, ordered, NULL);
        if (largest > DBL_MAX)
            import_refuse_values(op->import, values, memory);
        else if (op->a->precision == PRECISION_SINGLE)
            fits_single(device, largest);
        op->values_refused = !device_ok(device);
    }
    import_release_values(op->import);
    return leave(op, out);
}

static bool check_product(cgsolve_operator *op, bool transposed, const Product *product,
                          cgsolve_memory memory) {
    Device *device = op->device;
    const size_t size = precision_bytes(op->a->precision);
    const int32_t x_length = transposed ? op->a->rows : op->a->columns;
    const int32_t y_length = transposed ? op->a->columns : op->a->rows;
    const uintptr_t x = (uintptr_t)product->x, y = (uintptr_t)product->y;
    if (op->values_refused)
        return fail(&device->error, STATUS_BAD_INPUT, "the last values were refused: set good ones first");
    // Only a GPU loads a complex entry whole.
    const int items = memory == CGSOLVE_HOST ? precision_parts(op->a->precision) : 1;
    return check_array(device, "x", product->x, (int64_t)x_length * items, size / items, memory) &&
           check_array(device, "y", product->y, (int64_t)y_length * items, size / items, memory) &&
           (x + (size_t)x_length * size <= y || y + (size_t)y_length * size <= x ||
            fail(&device->error, STATUS_BAD_ARGUMENT, "x and y overlap"));
}

static void multiply_from_host(cgsolve_operator *op, Operator *a, const Product *host) {
    Device *device = op->device;
    const size_t size = precision_bytes(a->precision);
    if (!op->per_column)
        op->per_column = device_alloc(device, op->a->columns, size);
    if (!op->per_row)
        op->per_row = device_alloc(device, op->a->rows, size);
    void *x = a == op->a ? op->per_column : op->per_row, *y = a == op->a ? op->per_row : op->per_column;
    device_upload(device, x, host->x, (size_t)a->columns * size);
    if (host->beta != 0)
        device_upload(device, y, host->y, (size_t)a->rows * size);
    operator_multiply(a, &(Product){.alpha = host->alpha, .beta = host->beta, .x = x, .z = y, .y = y});
    device_download(device, host->y, y, (size_t)a->rows * size);
}

static cgsolve_status multiply(cgsolve_operator *op, bool transposed, const Product *product,
                               cgsolve_memory memory, cgsolve_error *out) {
    if (!op)
        return refuse_null("the operator", out);
    device_enter(op->device, memory == CGSOLVE_GPU, op->stream);
    if (!check_product(op, transposed, product, memory))
        return leave(op, out);
    if (transposed && !op->transposed)
        build_transposed(op);
    Operator *a = transposed ? op->transposed : op->a;
    if (!a)
        return leave(op, out);
    if (op->device->is_gpu && memory == CGSOLVE_HOST)
        multiply_from_host(op, a, product);
    else
        operator_multiply(a, product);
    if (memory == CGSOLVE_GPU)
        device_hand_over(op->device, op->stream);
    return leave(op, out);
}

cgsolve_status cgsolve_operator_multiply(cgsolve_operator *op, double alpha, const void *x, double beta,
                                         void *y, cgsolve_memory memory, cgsolve_error *out) {
    return multiply(op, false, &(Product){.alpha = alpha, .beta = beta, .x = x, .z = y, .y = y}, memory, out);
}

cgsolve_status cgsolve_operator_multiply_transposed(cgsolve_operator *op, double alpha, const void *x,
                                                    double beta, void *y, cgsolve_memory memory,
                                                    cgsolve_error *out) {
    return multiply(op, true, &(Product){.alpha = alpha, .beta = beta, .x = x, .z = y, .y = y}, memory, out);
}
