// cgsolve_time_spmv: the classic CSR5 benchmark.
#include <math.h>
#include <stdio.h>

#include "solver/api/arguments.h"
#include "solver/api/import.h"
#include "spmv/timing.h"

static bool canonical_host_copy(Device *device, const cgsolve_sparse *input, Csr *host) {
    Csr a;
    Import *import = import_create(device, input, &a);
    if (!import)
        return false;
    const bool copied = csr_download(device, &a, host);
    csr_device_free(device, &a);
    import_destroy(import);
    return copied;
}

// Brings the largest magnitude near 1, as a solve does, so that no row overflows.
static void scale_by_power_of_two(Csr *a) {
    double largest = 0;
    for (int64_t k = 0; k < a->nnz; k++)
        largest = fabs(a->value[k]) > largest ? fabs(a->value[k]) : largest;
    if (largest == 0 || (largest > 0x1p-40 && largest < 0x1p40))
        return;
    const int exponent = -ilogb(largest);
    for (int64_t k = 0; k < a->nnz; k++)
        a->value[k] = ldexp(a->value[k], exponent);
}

// Starts from an empty memory pool, as a program's first conversion does.
static Operator *convert_afresh(Device *device, const Csr *host, const OperatorOptions *options,
                                double *seconds) {
    Csr a;
    if (!csr_upload(device, host, &a))
        return NULL;
    device_trim(device);
    return time_conversion(device, &a, options, seconds);
}

// Measuring the stages makes the host wait between them, so the total comes from a second conversion.
static void time_csr5(Device *device, const Csr *a, OperatorOptions options, cgsolve_spmv_timing *timing) {
    warm_up_conversion(device, a, &options);
    options.timed = true;
    Operator *op = convert_afresh(device, a, &options, &timing->convert_seconds);
    if (!op)
        return;
    timing->allocation_seconds = op->csr5->conversion.allocation;
    timing->tile_ptr_seconds = op->csr5->conversion.tile_ptr;
    timing->tile_desc_seconds = op->csr5->conversion.tile_desc;
    timing->transpose_seconds = op->csr5->conversion.transpose;
    operator_destroy(op);

    options.timed = false;
    op = convert_afresh(device, a, &options, &timing->convert_seconds);
    if (!op)
        return;
    const TimedProduct product = time_product(op, a);
    timing->omega = op->csr5->omega;
    timing->sigma = op->csr5->sigma;
    (void)snprintf(timing->layout, sizeof timing->layout, "%s", op->csr5->layout);
    timing->csr_bytes = csr_product_bytes(a, options.precision);
    timing->csr5_bytes = operator_product_bytes(op, 1);
    timing->csr5_seconds = product.seconds;
    timing->wrong_rows = product.verdict.wrong_rows;
    timing->worst_row = product.verdict.worst_row;
    timing->worst_error = product.verdict.worst_error;
    operator_destroy(op);
}

// NaN where cuSPARSE is missing, has no room or is wrong, none of which spoils our own figures.
static double time_best_cusparse(Device *device, const Csr *host, OperatorOptions options) {
    double best = NAN;
    if (!device->is_gpu || !device_ok(device))
        return best;
    options.cusparse = true;
    for (int alg1 = 0; alg1 < 2; alg1++) {
        Csr a;
        options.cusparse_alg1 = alg1;
        Operator *op = csr_upload(device, host, &a) ? operator_adopt(device, &a, &options) : NULL;
        if (!op)
            break;
        const TimedProduct product = time_product(op, host);
        if (product.verdict.wrong_rows == 0)
            best = fmin(best, product.seconds);
        operator_destroy(op);
    }
    device->error = (Error){0};
    return best;
}

static void time_all(Device *device, const cgsolve_sparse *input, OperatorOptions tiling,
                     cgsolve_spmv_timing *timing) {
    Csr a = {0};
    if (canonical_host_copy(device, input, &a)) {
        scale_by_power_of_two(&a);
        time_csr5(device, &a, tiling, timing);
        timing->cusparse_seconds = time_best_cusparse(device, &a, tiling);
    }
    if (device_ok(device))
        timing->cpu_seconds = time_sequential_product(&a, tiling.precision, &device->error);
    csr_free(&a);
}

cgsolve_status cgsolve_time_spmv(const cgsolve_sparse *a, const cgsolve_options *given,
                                 cgsolve_spmv_timing *timing, cgsolve_error *out) {
    Error error = {0};
    cgsolve_options options;
    OperatorOptions tiling;
    if (!timing)
        fail(&error, STATUS_BAD_ARGUMENT, "the place for the timing is NULL");
    Device *device = timing && read_operator_options(given, &options, &tiling, &error)
                         ? open_device(&options, NULL, &error)
                         : NULL;
    if (!device)
        return report_error(&error, out);

    cgsolve_spmv_timing measured = CGSOLVE_INIT(cgsolve_spmv_timing);
    device_enter(device, true, options.stream);
    time_all(device, a, tiling, &measured);
    device_leave(device);
    if (device_ok(device))
        write_sized(timing, &measured, sizeof measured);
    const cgsolve_status status = report_error(&device->error, out);
    device_close(device);
    return status;
}
