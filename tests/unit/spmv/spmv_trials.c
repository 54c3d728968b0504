#include "tests/unit/spmv/spmv_trials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"
#include "spmv/cpu/csr5_cpu.h"
#include "tests/unit/exact.h"

void *copy_to_device(Device *device, const void *host, int64_t count, size_t size) {
    void *copy = device_alloc(device, count, size);
    device_upload(device, copy, host, count * size);
    CHECK_THAT(device_ok(device), "%s", device->error.message);
    return copy;
}

void *copy_to_host(Device *device, const void *on_device, int64_t count, size_t size) {
    void *copy = host_alloc(&device->error, count, size);
    CHECK_THAT(device_download(device, copy, on_device, count * size), "%s", device->error.message);
    return copy;
}

Trial begin_trial(Device *device, Csr *a, const OperatorOptions *options, Adopter *adopt) {
    Csr on_device;
    CHECK_THAT(csr_upload(device, a, &on_device), "%s", device->error.message);
    Trial trial = {.device = device, .op = adopt(device, &on_device, options), .a = a};
    CHECK_THAT(trial.op, "sigma %d, coding %d: %s", options->sigma, options->coding, device->error.message);
    const Csr5Statistics csr5 = trial.op->csr5 ? *trial.op->csr5 : (Csr5Statistics){.layout = "cuSPARSE"};
    (void)snprintf(trial.label, sizeof trial.label, "%d x %d, %lld entries, %s, sigma %d, coding %d (%s)",
                   a->rows, a->columns, (long long)a->nnz,
                   a->is_complex                            ? "complex"
                   : options->precision == PRECISION_SINGLE ? "single"
                                                            : "double",
                   csr5.sigma, options->coding, csr5.layout);
    CHECK_TRIAL(&trial, trial.op->rows == a->rows && trial.op->columns == a->columns);
    CHECK_TRIAL(&trial, trial.op->nnz == a->nnz &&
                            trial.op->precision == (a->is_complex ? PRECISION_COMPLEX : options->precision));
    CHECK_TRIAL(&trial, options->sigma == 0 || csr5.sigma == options->sigma);
    return trial;
}

typedef struct {
    Device *device;
    const MatrixSample *sample;
    Csr a;
    void (*check)(Trial *trial);
} Sweep;

// A sigma or a kernel of 0 is the default.
static void try_variant(Sweep *sweep, int sigma, int kernel) {
    const bool gpu = sweep->device->is_gpu;
    if (gpu && sweep->a.is_complex && kernel != CODING_AUTO && kernel != CODING_PLAIN &&
        kernel != CODING_WINDOWS && kernel != CODING_DIAGONALS)
        return; // it would be plain again
    const Precision last = sweep->a.is_complex ? PRECISION_DOUBLE : PRECISION_SINGLE;
    for (Precision precision = PRECISION_DOUBLE; precision <= last; precision++) {
        const OperatorOptions options = {
            .precision = precision, .sigma = sigma, .coding = gpu ? (ColumnCoding)kernel : CODING_AUTO};
        // A check may have replaced the values.
        draw_values(&sweep->a, sweep->sample->value_style, sweep->sample->seed);
        Trial trial = begin_trial(sweep->device, &sweep->a, &options, csr5_adopt);
        trial.exact = sweep->sample->value_style == VALUES_INTEGERS;
        if (!gpu) {
            const size_t used = strlen(trial.label);
            (void)snprintf(trial.label + used, sizeof trial.label - used, ", kernel %d", kernel);
        }
        if (gpu || kernel == 0 || csr5_cpu_use_simd(trial.op, (Simd)(kernel - 1)))
            sweep->check(&trial);
        operator_destroy(trial.op);
    }
}

void try_variants(Device *device, const MatrixSample *sample, Coverage coverage,
                  void (*check)(Trial *trial)) {
    Sweep sweep = {device, sample, sample_matrix(sample), check};
    const int last_kernel = device->is_gpu ? CODING_HUBS : SIMD_KINDS;
    if (coverage == ONE_VARIANT)
        try_variant(&sweep, sample->sigma, 0);
    else if (coverage != EVERY_KERNEL)
        for (const int *sigma = csr5_sigmas(device, sample->is_complex); *sigma; sigma++)
            for (int kernel = 0; kernel <= (coverage == EVERY_VARIANT ? last_kernel : 0); kernel++)
                try_variant(&sweep, *sigma, kernel);
    if (coverage == EVERY_KERNEL || coverage == EVERY_SIGMA_OR_KERNEL)
        for (int kernel = 0; kernel <= last_kernel; kernel++)
            try_variant(&sweep, sample->sigma, kernel);
    csr_free(&sweep.a);
}

// The real matrix that acts on interleaved parts as the complex one does.
static Csr real_equivalent(const Csr *a) {
    Csr real;
    CHECK(csr_alloc(&real, 2 * a->rows, 2 * a->columns, 4 * a->nnz, &(Error){0}));
    int64_t next = real.row_start[0] = 0;
    for (int32_t row = 0; row < real.rows; row++) {
        for (int64_t k = a->row_start[row / 2]; k < a->row_start[row / 2 + 1]; k++) {
            for (int part = 0; part < 2; part++, next++) {
                real.column[next] = 2 * a->column[k] + part;
                real.value[next] = a->value[2 * k + (row + part) % 2] * (part > row % 2 ? -1 : 1);
            }
        }
        real.row_start[row + 1] = next;
    }
    return real;
}

void check_residual(Trial *trial) {
    if (trial->op->precision == PRECISION_SINGLE)
        return;
    Csr real = trial->a->is_complex ? real_equivalent(trial->a) : (Csr){0};
    const Csr *a = trial->a->is_complex ? &real : trial->a;
    const int64_t count = a->columns + 2 * (int64_t)a->rows;
    double *x = host_alloc(&trial->device->error, count, sizeof *x), *b = x + a->columns, *r = b + a->rows;
    CHECK(x);
    uint64_t seed = 11;
    for (int32_t column = 0; column < a->columns; column++)
        x[column] = 2 * test_uniform(&seed) - 1;
    for (int32_t row = 0; row < a->rows; row++) {
        const ExactRow product = exact_row(a, row, x, 0);
        b[row] = product.terms > 0 ? (double)-product.residual : row + 1;
        r[row] = NAN;
    }
    double *block = copy_to_device(trial->device, x, count, sizeof *x);
    operator_residual(trial->op, (Residual){block + (b - x), block, .r = block + (r - x)});
    CHECK_TRIAL(trial, device_download(trial->device, r, block + (r - x), a->rows * sizeof *r));
    for (int32_t row = 0; row < a->rows; row++) {
        const ExactRow exact = exact_row(a, row, x, b[row]);
        const long double roundings =
            (long double)(a->row_start[row + 1] - a->row_start[row] + 2) * DBL_EPSILON;
        CHECK_THAT(fabsl(r[row] - exact.residual) <= roundings * roundings * exact.terms,
                   "%s: row %d has a residual of %.17g, not %.17Lg", trial->label, row, r[row],
                   exact.residual);
    }
    device_free(trial->device, block);
    free(x);
    csr_free(&real);
}

static Complex held_value(const Trial *trial, int64_t k) {
    return trial->op->precision == PRECISION_SINGLE ? (float)trial->a->value[k] : csr_value(trial->a, k);
}

void check_diagonal(Trial *trial, const double *on_device) {
    const Csr *a = trial->a;
    double *diagonal = copy_to_host(trial->device, on_device, a->rows, precision_bytes(csr_precision(a)));
    for (int32_t row = 0; row < a->rows; row++) {
        Complex expected = 0;
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            if (a->column[k] == row)
                expected = held_value(trial, k);
        const Complex got = load_scalar(diagonal, csr_precision(a), row);
        CHECK_THAT(got == expected, "%s: diagonal %d is %.17g, not %.17g", trial->label, row, real_part(got),
                   real_part(expected));
    }
    free(diagonal);
}

void check_export(Trial *trial) {
    const Csr *a = trial->a;
    Csr exported, copy;
    CHECK_TRIAL(trial, operator_export_csr(trial->op, &exported));
    CHECK_TRIAL(trial, csr_download(trial->device, &exported, &copy));
    CHECK_TRIAL(trial, copy.rows == a->rows && copy.columns == a->columns && copy.nnz == a->nnz);
    CHECK_TRIAL(trial, memcmp(copy.row_start, a->row_start, (a->rows + 1) * sizeof *a->row_start) == 0);
    for (int64_t k = 0; k < a->nnz; k++)
        CHECK_THAT(copy.column[k] == a->column[k] && csr_value(&copy, k) == held_value(trial, k),
                   "%s: entry %lld is %.17g in column %d, not %.17g in column %d", trial->label, (long long)k,
                   real_part(csr_value(&copy, k)), copy.column[k], real_part(held_value(trial, k)),
                   a->column[k]);
    csr_device_free(trial->device, &exported);
    csr_free(&copy);
}
