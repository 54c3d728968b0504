#include "tests/unit/solver/batch/sample_batch.h"

#include <stdlib.h>

#include "matrices/search.h"
#include "tests/unit/exact.h"

static bool is_empty(SampleShape shape, int32_t row) {
    return shape.empty && row % shape.empty == shape.empty - 1;
}

static bool has_entry(SampleShape shape, int32_t row, int32_t column) {
    const int32_t low = row < column ? row : column, distance = abs(row - column);
    return !is_empty(shape, row) && !is_empty(shape, column) &&
           (distance <= shape.band || (shape.hub && low == 0) ||
            (shape.width && (distance == shape.width || (distance == 1 && (low + 1) % shape.width != 0))));
}

static Csr make_pattern(SampleShape shape) {
    const int32_t reach = shape.hub ? shape.rows : (int32_t)max64(shape.band, shape.width);
    Csr a;
    Error error = {0};
    CHECK(csr_alloc(&a, shape.rows, shape.rows, (int64_t)shape.rows * (2 * shape.band + 7), &error));
    a.nnz = a.row_start[0] = 0;
    for (int32_t row = 0; row < shape.rows; row++) {
        for (int32_t column = (int32_t)max64(0, row - reach); column <= min64(shape.rows - 1, row + reach);
             column++)
            if (has_entry(shape, row, column))
                a.column[a.nnz++] = column;
        a.row_start[row + 1] = a.nnz;
    }
    return a;
}

Csr matrix_of_sample(const SampleBatch *sample, int64_t system) {
    Csr a = sample->pattern;
    a.value = sample->values + system * a.nnz;
    return a;
}

double *sample_b(const SampleBatch *sample, int64_t system) {
    return sample->b + system * sample->pattern.rows;
}

double *sample_x(const SampleBatch *sample, int64_t system) {
    return sample->x + system * sample->pattern.rows;
}

// The diagonal becomes `dominance` times what balances its row.
static void set_diagonal(Csr a, double dominance, double shift) {
    for (int32_t row = 0; row < a.rows; row++) {
        double sum = 0;
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++)
            sum -= a.column[k] == row ? 0 : a.value[k];
        if (length_of_row(&a, row) > 0)
            a.value[find_entry(&a, row, row)] = dominance * sum + shift;
    }
}

static void fill_system(SampleBatch *sample, int64_t system) {
    const Csr a = matrix_of_sample(sample, system);
    uint64_t state = (uint64_t)system;
    for (int32_t row = 0; row < a.rows; row++) {
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++) // sixteenths, which add up exactly
            a.value[k] = a.column[k] < row ? entry_at(&a, a.column[k], row)
                                           : -(double)(8 + test_random(&state) % 16) / 16;
        sample_b(sample, system)[row] = length_of_row(&a, row) ? test_uniform(&state) : 0;
        sample_x(sample, system)[row] = NAN;
    }
    set_diagonal(a, 2, 1);
}

SampleBatch sample_batch(SampleShape shape, int64_t count) {
    const Csr a = make_pattern(shape);
    const size_t systems = (size_t)count;
    SampleBatch sample = {.pattern = a,
                          .count = count,
                          .values = calloc(systems * (size_t)a.nnz + 1, sizeof(double)),
                          .b = calloc(systems * (size_t)a.rows, sizeof(double)),
                          .x = calloc(systems * (size_t)a.rows, sizeof(double)),
                          .residual = calloc(systems, sizeof(double)),
                          .b_norm = calloc(systems, sizeof(double)),
                          .reason = calloc(systems, sizeof(cgsolve_reason)),
                          .method = calloc(systems, sizeof(cgsolve_method)),
                          .iterations = calloc(systems, sizeof(int64_t))};
    for (int64_t system = 0; system < count; system++)
        fill_system(&sample, system);
    return sample;
}

void sample_batch_free(SampleBatch *sample) {
    void *const blocks[] = {sample->values, sample->b,      sample->x,      sample->residual,
                            sample->b_norm, sample->reason, sample->method, sample->iterations};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        free(blocks[i]);
    csr_free(&sample->pattern);
}

void sample_scale(SampleBatch *sample, int64_t system, double diagonal, double off_diagonal) {
    const Csr a = matrix_of_sample(sample, system);
    for (int32_t row = 0; row < a.rows; row++)
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++)
            a.value[k] *= a.column[k] == row ? diagonal : off_diagonal;
}

void sample_scale_b(SampleBatch *sample, int64_t system, double factor) {
    for (int32_t row = 0; row < sample->pattern.rows; row++)
        sample_b(sample, system)[row] *= factor;
}

void sample_make_nonsymmetric(SampleBatch *sample, int64_t system) {
    const Csr a = matrix_of_sample(sample, system);
    for (int32_t row = 0; row < a.rows; row++)
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++)
            a.value[k] *= a.column[k] > row ? 0.25 : 1;
}

void sample_make_singular(SampleBatch *sample, int64_t system) {
    set_diagonal(matrix_of_sample(sample, system), 1, 0);
}

cgsolve_sparse sample_pattern(const SampleBatch *sample) {
    const Csr *a = &sample->pattern;
    return (cgsolve_sparse){.size = sizeof(cgsolve_sparse),
                            .rows = a->rows,
                            .columns = a->rows,
                            .nnz = a->nnz,
                            .row = a->row_start,
                            .column = a->column,
                            .row_type = CGSOLVE_INT64};
}

cgsolve_systems sample_systems(const SampleBatch *sample, int64_t first, int64_t count) {
    return (cgsolve_systems){.size = sizeof(cgsolve_systems),
                             .count = count,
                             .values = matrix_of_sample(sample, first).value,
                             .b = sample_b(sample, first),
                             .x = sample_x(sample, first),
                             .reason = sample->reason + first,
                             .method = sample->method + first,
                             .iterations = sample->iterations + first,
                             .residual = sample->residual + first,
                             .b_norm = sample->b_norm + first};
}

void sample_solve(SampleBatch *sample, const cgsolve_options *options, const double *x0) {
    const cgsolve_sparse pattern = sample_pattern(sample);
    cgsolve_systems systems = sample_systems(sample, 0, sample->count);
    systems.x0 = x0;
    cgsolve_batch *batch = NULL;
    cgsolve_error error;
    CHECK_OK(cgsolve_batch_create(&pattern, options, &batch, &error));
    CHECK_OK(cgsolve_batch_solve(batch, &systems, &error));
    cgsolve_batch_destroy(batch);
    for (int64_t system = 0; system < sample->count; system++)
        sample_check(sample, system, options);
}

long double sample_residual(const SampleBatch *sample, int64_t system, long double *b_norm) {
    const Csr a = matrix_of_sample(sample, system);
    const double *b = sample_b(sample, system);
    long double squares = 0, b_squares = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        const long double residual = exact_row(&a, row, sample_x(sample, system), b[row]).residual;
        squares += residual * residual;
        b_squares += (long double)b[row] * b[row];
    }
    *b_norm = sqrtl(b_squares);
    return sqrtl(squares);
}

void sample_check(const SampleBatch *sample, int64_t system, const cgsolve_options *options) {
    const int32_t rows = sample->pattern.rows;
    for (int32_t row = 0; row < rows; row++)
        CHECK_THAT(isfinite(sample_x(sample, system)[row]), "system %d: x isn't finite", (int)system);
    long double b_norm;
    const long double residual = sample_residual(sample, system, &b_norm),
                      underflow = 16.0L * rows * DBL_TRUE_MIN;
    const double reported = sample->residual[system];
    if (sample->reason[system] == CGSOLVE_CONVERGED)
        CHECK_THAT(!isnan(reported) && residual <= (1 + 1e-12L) * fmaxl(options->tol * b_norm, options->atol),
                   "system %d converged with %Lg of %Lg", (int)system, residual, b_norm);
    if (isnan(reported))
        return;
    // A solver by itself promises an eighth of the residual or of the goal.
    CHECK_THAT(fabsl(reported - residual) <= fmaxl(residual, options->tol * b_norm) / 8 + underflow,
               "system %d reports %g for %Lg", (int)system, reported, residual);
    CHECK(fabsl(sample->b_norm[system] - b_norm) <= 1e-13L * b_norm + DBL_TRUE_MIN);
}

void sample_check_converged(const SampleBatch *sample) {
    for (int64_t system = 0; system < sample->count; system++)
        CHECK_THAT(sample->reason[system] == CGSOLVE_CONVERGED, "system %d of %d rows: %s", (int)system,
                   sample->pattern.rows, cgsolve_reason_name(sample->reason[system]));
}
