// cgsolve_time_spmv: the classic CSR5 benchmark.
#include <math.h>
#include <stdio.h>

#include "runtime/clock.h"
#include "solver/api/arguments.h"
#include "solver/api/conversion.h"
#include "solver/api/import.h"
#include "spmv/timing.h"

// A short conversion is repeated, and its median taken.
enum { STAGES = 5, MOST_CONVERSIONS = 15 };
static const double ENOUGH_SECONDS = 0.05;

static bool canonical_host_copy(Device *device, const cgsolve_sparse *input, const cgsolve_options *options,
                                Csr *host) {
    Csr a;
    Import *import = import_for_products(device, input, options, &a);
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
    for (int64_t k = 0; k < csr_value_count(a); k++)
        largest = fabs(a->value[k]) > largest ? fabs(a->value[k]) : largest;
    if (largest == 0 || (largest > 0x1p-40 && largest < 0x1p40))
        return;
    const int exponent = -ilogb(largest);
    for (int64_t k = 0; k < csr_value_count(a); k++)
        a->value[k] = ldexp(a->value[k], exponent);
}

// Starts from an empty memory pool, as a program's first conversion does.
static HeldMatrix convert_afresh(Device *device, const Csr *host, HoldingRequest request) {
    Csr a;
    if (!csr_upload(device, host, &a))
        return (HeldMatrix){0};
    device_trim(device);
    return hold_matrix(device, &a, request);
}

static void note_stages(const HeldMatrix *held, double samples[STAGES][MOST_CONVERSIONS], int repeat) {
    const ConversionSeconds *tiling = &held->op->csr5->conversion;
    const double seconds[STAGES] = {held->renumber_seconds, tiling->allocation, tiling->tile_ptr,
                                    tiling->tile_desc, tiling->transpose};
    for (int stage = 0; stage < STAGES; stage++)
        samples[stage][repeat] = seconds[stage];
}

static void share_out(double samples[STAGES][MOST_CONVERSIONS], int repeats, cgsolve_spmv_timing *timing) {
    double *const stages[STAGES] = {&timing->renumber_seconds, &timing->allocation_seconds,
                                    &timing->tile_ptr_seconds, &timing->tile_desc_seconds,
                                    &timing->transpose_seconds};
    double sum = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        *stages[stage] = median_of(samples[stage], repeats);
        sum += *stages[stage];
    }
    for (int stage = 0; stage < STAGES && sum > 0; stage++)
        *stages[stage] *= timing->convert_seconds / sum;
}

// Measuring the stages makes the host wait between them. So the total comes from conversions without that,
// and the stages give only their shares of it.
static void time_conversions(Device *device, const Csr *a, HoldingRequest request,
                             cgsolve_spmv_timing *timing) {
    double totals[MOST_CONVERSIONS], stages[STAGES][MOST_CONVERSIONS];
    const double start = clock_seconds();
    int repeats = 0;
    do {
        for (int timed = 0; timed < 2; timed++) {
            request.timed = timed;
            HeldMatrix held = convert_afresh(device, a, request);
            if (!timed)
                totals[repeats] = held.seconds;
            else if (held.op)
                note_stages(&held, stages, repeats);
            held_matrix_free(device, &held);
        }
        if (!device_ok(device))
            return;
    } while (++repeats < MOST_CONVERSIONS && clock_seconds() - start < ENOUGH_SECONDS);
    timing->convert_seconds = median_of(totals, repeats);
    share_out(stages, repeats, timing);
}

static void time_held_product(const HeldMatrix *held, const Csr *as_held, cgsolve_spmv_timing *timing) {
    Operator *op = held->op;
    const TimedProduct product = time_product(op, as_held);
    int32_t worst_row = product.verdict.worst_row;
    if (held->renumbering.old_row && worst_row >= 0)
        device_download(op->device, &worst_row, held->renumbering.old_row + worst_row, sizeof worst_row);
    timing->omega = op->csr5->omega;
    timing->sigma = op->csr5->sigma;
    timing->node_size = op->csr5->node_size;
    timing->one_triangle = op->csr5->one_triangle;
    timing->renumbered = held->renumbering.old_row != NULL;
    (void)snprintf(timing->layout, sizeof timing->layout, "%.*s", (int)sizeof timing->layout - 1,
                   op->csr5->layout);
    timing->csr_bytes = csr_product_bytes(as_held, op->precision);
    timing->csr5_bytes = operator_product_bytes(op, 1);
    timing->csr5_seconds = product.seconds;
    timing->wrong_rows = product.verdict.wrong_rows;
    timing->worst_row = worst_row;
    timing->worst_error = product.verdict.worst_error;
}

// The conversion that serves the product also loads the kernels of those that are timed.
static void time_csr5(Device *device, const Csr *a, cgsolve_options options, cgsolve_spmv_timing *timing) {
    Csr on_device, renumbered = {0};
    CsrFacts facts = {0};
    options.spmv = CGSOLVE_SPMV_CSR5;
    if (!csr_upload(device, a, &on_device))
        return;
    csr_inspect(device, &on_device, &facts);
    HeldMatrix held = hold_matrix(device, &on_device, (HoldingRequest){&facts, &options, false, &renumbered});
    if (held.op && device_ok(device))
        time_held_product(&held, renumbered.row_start ? &renumbered : a, timing);
    held_matrix_free(device, &held);
    csr_free(&renumbered);
    time_conversions(device, a, (HoldingRequest){.facts = &facts, .options = &options}, timing);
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

static void time_all(Device *device, const cgsolve_sparse *input, const cgsolve_options *options,
                     OperatorOptions tiling, cgsolve_spmv_timing *timing) {
    Csr a = {0};
    if (canonical_host_copy(device, input, options, &a)) {
        scale_by_power_of_two(&a);
        time_csr5(device, &a, *options, timing);
        timing->cusparse_seconds = time_best_cusparse(device, &a, tiling);
    }
    if (device_ok(device))
        timing->cpu_seconds =
            time_sequential_product(&a, a.is_complex ? PRECISION_COMPLEX : tiling.precision, &device->error);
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
    time_all(device, a, &options, tiling, &measured);
    device_leave(device);
    if (device_ok(device))
        write_sized(timing, &measured, sizeof measured);
    const cgsolve_status status = report_error(&device->error, out);
    close_device(device, &options);
    return status;
}
