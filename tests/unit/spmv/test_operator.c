// What an Operator promises beyond y = Ax.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spmv/reference.h"
#include "tests/unit/spmv/spmv_trials.h"

// Short, empty and long rows, on a band that narrow columns fit.
static MatrixSample mixed_rows(ValueStyle values) {
    return (MatrixSample){.runs = {{3, 0, 0}, {250, 5, 5}, {1, 600, 600}, {400, 0, 3}, {4, 0, 0}},
                          .column_style = COLUMNS_BANDED,
                          .value_style = values};
}

static void check_each_feature(Trial *trial) {
    static const int features[] = {WITH_ALPHA,
                                   WITH_BETA,
                                   WITH_SCALE,
                                   WITH_ADD,
                                   WITH_SUMS,
                                   WITH_BETA | Y_IS_Z,
                                   Y_IS_Z,
                                   WITH_ADD | Y_IS_ADD,
                                   WITH_EVERYTHING | Y_IS_ADD,
                                   WITH_EVERYTHING | MISALIGNED | CAPTURED};
    for (size_t i = 0; i < sizeof features / sizeof *features; i++)
        check_product(trial, features[i]);
}

TEST_ON_DEVICES(product_features) {
    const MatrixSample sample = mixed_rows(VALUES_INTEGERS);
    try_variants(device, &sample, EVERY_SIGMA_OR_KERNEL, check_each_feature);
}

static void check_repeats(Trial *trial) {
    const uint64_t first = check_product(trial, WITH_EVERYTHING);
    check_product(trial, WITH_EVERYTHING | SKIPPED);
    CHECK_TRIAL(trial, check_product(trial, WITH_EVERYTHING | NOT_SKIPPED) == first);
    check_product(trial, 0);
    CHECK_TRIAL(trial, check_product(trial, WITH_EVERYTHING) == first);
}

TEST_ON_DEVICES(product_repeats_to_the_bit_and_can_be_skipped) {
    const MatrixSample sample = mixed_rows(VALUES_DOUBLES);
    try_variants(device, &sample, EVERY_SIGMA_OR_KERNEL, check_repeats);
    try_variants(device, &(MatrixSample){.runs = {{9, 0, 0}}}, EVERY_SIGMA, check_repeats);
}

static void check_thread_counts(Trial *trial) {
    const int threads = trial->device->threads;
    trial->device->threads = 1;
    const uint64_t alone = check_product(trial, WITH_EVERYTHING);
    for (trial->device->threads = 2; trial->device->threads < 8; trial->device->threads += 3)
        CHECK_TRIAL(trial, check_product(trial, WITH_EVERYTHING) == alone);
    trial->device->threads = threads;
}

TEST_ON_CPU(product_has_the_same_bits_on_any_number_of_threads) {
    MatrixSample sample = {.runs = {{9000, 0, 12}, {1, 20000, 20000}, {12000, 0, 6}},
                           .value_style = VALUES_DOUBLES};
    try_variants(device, &sample, EVERY_KERNEL, check_thread_counts);
    sample.is_complex = true;
    try_variants(device, &sample, EVERY_KERNEL, check_thread_counts);
}

// Gives the operator the trial's values times 2^-scale_exponent. Returns what the operator does.
static double set_trial_values(Trial *trial, double *diagonal) {
    const Csr *a = trial->a;
    for (int64_t k = 0; k < csr_value_count(a); k++)
        a->value[k] = ldexp(a->value[k], -trial->op->scale_exponent);
    double *values = copy_to_device(trial->device, a->value, csr_value_count(a), sizeof *values);
    for (int64_t k = 0; k < csr_value_count(a); k++)
        a->value[k] = ldexp(a->value[k], trial->op->scale_exponent);
    const double largest = operator_set_values(trial->op, values, diagonal);
    device_free(trial->device, values);
    return largest;
}

static void check_new_values(Trial *trial, ValueStyle style) {
    Csr *a = trial->a;
    draw_values(a, style, 99);
    trial->exact = style == VALUES_INTEGERS;
    double largest = 0;
    for (int64_t k = 0; k < csr_value_count(a); k++)
        largest = fmax(largest, fabs(a->value[k]));
    const size_t size = precision_bytes(csr_precision(a));
    double *diagonal = device_alloc(trial->device, a->rows, size);
    device_fill(trial->device, diagonal, 0xff, a->rows * size);
    CHECK_TRIAL(trial, set_trial_values(trial, diagonal) == ldexp(largest, -trial->op->scale_exponent));
    check_diagonal(trial, diagonal);
    device_free(trial->device, diagonal);
    check_product(trial, 0);
    check_export(trial);
}

static void check_value_changes(Trial *trial) {
    check_new_values(trial, VALUES_INTEGERS);
    check_new_values(trial, VALUES_ONE_DOUBLE);
    check_new_values(trial, VALUES_FLOATS);
}

TEST_ON_DEVICES(set_values_between_exact_and_inexact_floats) {
    const MatrixSample sample = mixed_rows(VALUES_FLOATS);
    try_variants(device, &sample, EVERY_SIGMA_OR_KERNEL, check_value_changes);
    try_variants(device, &(MatrixSample){.runs = {{9, 0, 0}}}, EVERY_SIGMA, check_value_changes);
}

static void check_values_not_finite(Trial *trial) {
    const double faults[] = {NAN, -INFINITY, -NAN};
    for (int i = 0; i < 3; i++) {
        double *value = &trial->a->value[i * (csr_value_count(trial->a) - 1) / 2];
        *value = faults[i];
        CHECK_TRIAL(trial, set_trial_values(trial, NULL) == INFINITY);
        *value = 1;
    }
    check_new_values(trial, VALUES_DOUBLES);
}

TEST_ON_DEVICES(set_values_reports_what_is_not_finite_and_recovers) {
    const MatrixSample sample = mixed_rows(VALUES_INTEGERS);
    try_variants(device, &sample, EVERY_SIGMA, check_values_not_finite);
}

static void try_scale_exponent(Device *device, Precision precision, int exponent, Adopter *adopt) {
    MatrixSample sample = mixed_rows(VALUES_INTEGERS);
    sample.is_complex = precision == PRECISION_COMPLEX;
    Csr scaled = sample_matrix(&sample), given = sample_matrix(&sample);
    for (int64_t k = 0; k < csr_value_count(&given); k++)
        given.value[k] = ldexp(given.value[k], -exponent);
    Trial trial = begin_trial(device, &given,
                              &(OperatorOptions){.precision = precision, .scale_exponent = exponent}, adopt);
    trial.a = &scaled;
    trial.exact = true;
    CHECK_TRIAL(&trial, trial.op->scale_exponent == exponent);
    check_product(&trial, 0);
    check_export(&trial);
    check_new_values(&trial, VALUES_DOUBLES);
    operator_destroy(trial.op);
    csr_free(&scaled);
    csr_free(&given);
}

TEST_ON_DEVICES(scale_exponent_brings_values_into_range) {
    // The last makes the given values subnormal.
    static const int exponents[] = {-1000, 3, 400, 1040};
    for (int i = 0; i < 4; i++) {
        try_scale_exponent(device, PRECISION_DOUBLE, exponents[i], csr5_adopt);
        try_scale_exponent(device, PRECISION_SINGLE, exponents[i], csr5_adopt);
    }
}

static void check_complex_operator(Trial *trial) {
    check_each_feature(trial);
    check_product(trial, WITH_SUMS | UNCONJUGATED);
    check_values_not_finite(trial);
    check_repeats(trial);
}

TEST_ON_DEVICES(complex_operator_keeps_the_same_promises) {
    MatrixSample sample = mixed_rows(VALUES_INTEGERS);
    sample.is_complex = true;
    try_variants(device, &sample, EVERY_KERNEL, check_complex_operator);
    try_scale_exponent(device, PRECISION_COMPLEX, 1040, csr5_adopt);
}

// Has the signature of csr5_adopt(), and checks that csr5_create() neither changes nor keeps the arrays.
static Operator *create_from_copy(Device *device, Csr *a, const OperatorOptions *options) {
    Csr before, after;
    CHECK(csr_download(device, a, &before));
    Operator *op = csr5_create(device, a, options);
    CHECK(csr_download(device, a, &after));
    CHECK(memcmp(before.row_start, after.row_start, (a->rows + 1) * sizeof *a->row_start) == 0);
    CHECK(memcmp(before.column, after.column, a->nnz * sizeof *a->column) == 0);
    CHECK(memcmp(before.value, after.value, a->nnz * sizeof *a->value) == 0);
    device_fill(device, a->row_start, 0xff, (a->rows + 1) * sizeof *a->row_start);
    device_fill(device, a->column, 0xff, a->nnz * sizeof *a->column);
    device_fill(device, a->value, 0xff, a->nnz * sizeof *a->value);
    csr_device_free(device, a);
    csr_free(&before);
    csr_free(&after);
    return op;
}

TEST_ON_DEVICES(csr5_create_and_adopt_agree) {
    const MatrixSample sample = mixed_rows(VALUES_DOUBLES);
    Csr a = sample_matrix(&sample);
    for (Precision precision = PRECISION_DOUBLE; precision <= PRECISION_SINGLE; precision++) {
        Trial created = begin_trial(device, &a, &(OperatorOptions){.precision = precision}, create_from_copy);
        Trial adopted =
            begin_trial(device, &a, &(OperatorOptions){.precision = precision, .timed = true}, csr5_adopt);
        CHECK(check_product(&created, WITH_EVERYTHING) == check_product(&adopted, WITH_EVERYTHING));
        check_export(&created);
        operator_destroy(created.op);
        operator_destroy(adopted.op);
    }
    csr_free(&a);
}

TEST_ON_DEVICES(csr5_refuses_an_unknown_sigma_and_frees_what_it_adopted) {
    const MatrixSample sample = mixed_rows(VALUES_DOUBLES);
    Csr a = sample_matrix(&sample), on_device;
    const size_t held = device->bytes_held;
    CHECK(csr_upload(device, &a, &on_device));
    CHECK(!csr5_adopt(device, &on_device, &(OperatorOptions){.sigma = 1001}));
    CHECK(device->error.status == STATUS_BAD_ARGUMENT && strstr(device->error.message, "sigma"));
    CHECK(device->bytes_held == held);
    device->error = (Error){0};
    csr_free(&a);
}

static Operator *adopt_with_wide_indices(Device *device, Csr *a, const OperatorOptions *options) {
    OperatorOptions wide = *options;
    wide.cusparse = wide.cusparse_wide_indices = true;
    return operator_adopt(device, a, &wide);
}

static Operator *adopt_with_cusparse(Device *device, Csr *a, const OperatorOptions *options) {
    OperatorOptions chosen = *options;
    chosen.cusparse = true;
    return operator_adopt(device, a, &chosen);
}

static void try_cusparse(Device *device, const MatrixSample *sample, Precision precision, Adopter *adopt) {
    MatrixSample in_precision = *sample;
    in_precision.is_complex = precision == PRECISION_COMPLEX;
    Csr a = sample_matrix(&in_precision);
    Trial trial = begin_trial(device, &a, &(OperatorOptions){.precision = precision}, adopt);
    CHECK_TRIAL(&trial, check_product(&trial, 0) == check_product(&trial, CAPTURED));
    check_product(&trial, WITH_ALPHA | WITH_BETA);
    check_product(&trial, WITH_BETA | Y_IS_Z);
    check_product(&trial, WITH_BETA | Y_IS_Z | MISALIGNED | CAPTURED);
    check_product(&trial, WITH_ALPHA | WITH_BETA | WITH_SCALE | WITH_ADD | Y_IS_ADD | CAPTURED);
    check_product(&trial, WITH_ADD | SKIPPED);
    check_residual(&trial);
    if (a.nnz > 0)
        check_values_not_finite(&trial);
    operator_destroy(trial.op);
    csr_free(&a);
}

TEST_ON_GPU(cusparse_is_an_operator_too) {
    const MatrixSample sample = mixed_rows(VALUES_DOUBLES);
    for (Precision precision = PRECISION_DOUBLE; precision <= PRECISION_COMPLEX; precision++) {
        try_cusparse(device, &sample, precision, adopt_with_cusparse);
        try_cusparse(device, &sample, precision, adopt_with_wide_indices);
        try_cusparse(device, &(MatrixSample){.runs = {{9, 0, 0}}}, precision, adopt_with_cusparse);
        try_scale_exponent(device, precision, 400, adopt_with_cusparse);
    }
}

static void apply_doubling(Operator *a, const Product *product) {
    for (int32_t i = 0; i < a->rows; i++)
        ((double *)product->y)[i] = product->alpha * 2 * ((const double *)product->x)[i];
}

TEST_ON_CPU(an_operator_need_only_apply) {
    double room[2], y[2], sums[2], diagonal[2];
    const double x[] = {1, 2}, scale[] = {10, 100}, add[] = {0.5, 0.25};
    Operator a = {.device = device, .rows = 2, .columns = 2, .apply = apply_doubling, .unfinished_y = room};
    const Product product = {
        .alpha = 3, .x = x, .y = y, .scale = scale, .add = add, .dot_with = x, .sums = sums};
    CHECK(!operator_multiply(&a, &product) && y[0] == 60.5 && y[1] == 1200.25);
    operator_diagonal(&a, diagonal);
    CHECK(device->error.status == STATUS_BAD_ARGUMENT && strstr(device->error.message, "entries"));
    device->error = (Error){0};
}

TEST(judge_product_finds_a_small_row_spoilt_by_a_large_one) {
    const Csr a = {
        3, 2, 4, (int64_t[]){0, 2, 4, 4}, (int32_t[]){0, 1, 0, 1}, (double[]){1e12, 1e12, 0.25, 0.5}, false};
    const double x[] = {1, 2};
    CHECK(judge_product(&a, PRECISION_DOUBLE, x, (double[]){3e12 + 0.0005, 1.25, 0}, 0, 1).wrong_rows == 0);
    const ProductVerdict spoilt =
        judge_product(&a, PRECISION_DOUBLE, x, (double[]){3e12, 1.25 + 1e-13, 0}, 0, 2);
    CHECK(spoilt.wrong_rows == 1 && spoilt.worst_row == 1 && spoilt.worst_error > 1);
    CHECK(judge_product(&a, PRECISION_DOUBLE, x, (double[]){NAN, 1.25, 1e-300}, 0, 1).wrong_rows == 2);
}
