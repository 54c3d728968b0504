// The cgsolve_batch calls.
#include <math.h>
#include <string.h>

#include "matrices/search.h"
#include "runtime/ranks/ranks.h"
#include "solver/engines/batch/batch.h"
#include "tests/unit/solver/batch/sample_batch.h"

enum { GRID_ROWS = 25 };
static const SampleShape GRID = {.rows = GRID_ROWS, .width = 5};
static cgsolve_error error;

static bool same_values(const double *one, const double *other, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (one[i] != other[i])
            return false;
    return true;
}

// Each row holds its neighbours far more strongly than itself, with random signs.
static void make_too_hard_for_jacobi(SampleBatch *sample, int64_t system) {
    const Csr a = matrix_of_sample(sample, system);
    uint64_t state = 5;
    for (int32_t row = 0; row < a.rows; row++)
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++)
            a.value[k] =
                (test_uniform(&state) - 0.5) * (a.column[k] == row ? pow(10, -12 * test_uniform(&state)) : 1);
}

TEST_ON_DEVICES(batch_solves_what_a_solver_can_and_bad_systems_disturb_no_other) {
    enum { SINGULAR = 1, NAN_VALUE = 3, HARD = 5, COUNT = 7 };
    const SampleShape shape = {.rows = 36, .width = 6};
    SampleBatch mixed = sample_batch(shape, COUNT), plain = sample_batch(shape, COUNT);
    sample_make_singular(&mixed, SINGULAR);
    matrix_of_sample(&mixed, NAN_VALUE).value[0] = NAN;
    make_too_hard_for_jacobi(&mixed, HARD);
    cgsolve_options options = api_options(device);
    sample_solve(&plain, &options, NULL);
    sample_solve(&mixed, &options, NULL);
    sample_check_converged(&plain);
    for (int i = 0; i < COUNT; i += 2)
        CHECK(mixed.reason[i] == CGSOLVE_CONVERGED &&
              same_values(sample_x(&mixed, i), sample_x(&plain, i), shape.rows));
    CHECK(mixed.reason[SINGULAR] != CGSOLVE_CONVERGED && mixed.residual[SINGULAR] <= mixed.b_norm[SINGULAR]);
    CHECK(mixed.reason[NAN_VALUE] == CGSOLVE_NOT_FINITE && mixed.reason[HARD] == CGSOLVE_CONVERGED);

    options.method = CGSOLVE_METHOD_BICGSTAB;
    options.precond = CGSOLVE_PRECOND_JACOBI;
    options.max_iterations = 1000;
    sample_solve(&mixed, &options, NULL);
    CHECK(mixed.reason[HARD] != CGSOLVE_CONVERGED && mixed.method[HARD] == CGSOLVE_METHOD_BICGSTAB);
    sample_batch_free(&mixed);
    sample_batch_free(&plain);
}

TEST_ON_DEVICES(batch_settles_penalised_rows_as_a_solver_does) {
    SampleBatch sample = sample_batch(GRID, 2);
    const Csr a = matrix_of_sample(&sample, 0);
    for (int row = 0; row < GRID.width; row++)
        sample.b[row] = a.value[find_entry(&a, row, row)] = 1e30;
    const cgsolve_options options = api_options(device);
    sample_solve(&sample, &options, NULL);
    sample_check_converged(&sample);
    for (int row = GRID.width; row < a.rows; row++) {
        double residual = sample.b[row];
        for (int64_t k = a.row_start[row]; k < a.row_start[row + 1]; k++)
            residual -= a.value[k] * sample.x[a.column[k]];
        CHECK_THAT(fabs(residual) < 1e-7, "row %d is off by %g", row, residual);
    }
    sample_batch_free(&sample);
}

static int halve(const double *x, double *y, void *stream, void *data) {
    (void)stream;
    for (int i = 0; i < GRID_ROWS; i++)
        y[i] = x[i] / 2;
    ++*(int *)data;
    return 0;
}

TEST_ON_DEVICES(batch_takes_other_options_one_by_one) {
    enum { NAN_VALUE, NONSYMMETRIC = 2, INFINITE_B = 4, COUNT = 6 };
    SampleBatch sample = sample_batch(GRID, COUNT);
    matrix_of_sample(&sample, NAN_VALUE).value[3] = NAN;
    sample_make_nonsymmetric(&sample, NONSYMMETRIC);
    sample_b(&sample, INFINITE_B)[0] = -INFINITY;
    int calls = 0;
    const cgsolve_callback callback = {
        .size = sizeof callback, .rows = GRID_ROWS, .apply = halve, .data = &calls};
    for (int choice = 0; choice < 4; choice++) {
        cgsolve_options options = api_options(device);
        options.method = choice == 0 ? CGSOLVE_METHOD_MINRES : CGSOLVE_METHOD_AUTO;
        options.precond = choice == 1 ? CGSOLVE_PRECOND_ILU : CGSOLVE_PRECOND_AUTO;
        options.precision = choice == 2 ? CGSOLVE_PRECISION_MIXED : CGSOLVE_PRECISION_DOUBLE;
        options.preconditioner = choice == 3 ? &callback : NULL;
        sample.x[0] = sample.x[GRID_ROWS] = NAN;
        sample_solve(&sample, &options, sample.x);
        for (int i = 0; i < COUNT; i++) {
            const bool refused = i == NONSYMMETRIC && choice == 0;
            const cgsolve_reason wanted = i == NAN_VALUE || i == INFINITE_B ? CGSOLVE_NOT_FINITE
                                          : refused                         ? CGSOLVE_BREAKDOWN
                                                                            : CGSOLVE_CONVERGED;
            CHECK_THAT(sample.reason[i] == wanted, "choice %d, system %d: %s", choice, i,
                       cgsolve_reason_name(sample.reason[i]));
        }
        CHECK(choice > 0 || sample.method[1] == CGSOLVE_METHOD_MINRES);
    }
    CHECK(calls > 0);
    sample_batch_free(&sample);
}

TEST_ON_DEVICES(batch_takes_a_large_pattern_one_by_one) {
    SampleBatch sample = sample_batch((SampleShape){.rows = 5000, .band = 1}, 2);
    CHECK(!batch_may_fit(device, sample.pattern.rows, sample.pattern.nnz));
    cgsolve_options options = api_options(device);
    options.tol = 1e-3;
    sample_solve(&sample, &options, NULL);
    sample_check_converged(&sample);
    sample_batch_free(&sample);
}

TEST_ON_DEVICES(batch_copies_its_hints_and_names_a_bad_one) {
    SampleBatch sample = sample_batch(GRID, 2);
    const cgsolve_sparse pattern = sample_pattern(&sample);
    const cgsolve_systems systems = sample_systems(&sample, 0, 2);
    double near_null[GRID_ROWS];
    for (int row = 0; row < GRID_ROWS; row++)
        near_null[row] = 1;
    cgsolve_options options = api_options(device);
    options.precond = CGSOLVE_PRECOND_AMG;
    options.near_null = near_null;
    options.near_null_count = 1;
    cgsolve_batch *good = NULL, *bad = NULL;
    CHECK_OK(cgsolve_batch_create(&pattern, &options, &good, &error));
    near_null[2] = NAN;
    CHECK_OK(cgsolve_batch_create(&pattern, &options, &bad, &error));
    CHECK_FAILS(cgsolve_batch_solve(bad, &systems, &error), CGSOLVE_BAD_INPUT,
                "near-null vectors is not finite");
    CHECK_OK(cgsolve_batch_solve(good, &systems, &error));
    sample_check_converged(&sample);
    cgsolve_batch_destroy(good);
    cgsolve_batch_destroy(bad);
    sample_batch_free(&sample);
}

// Backwards, from 1, and with each entry in two parts that add up exactly.
TEST_ON_DEVICES(batch_takes_unsorted_duplicates_in_single_precision) {
    enum { COUNT = 3, NNZ = 105, GIVEN = 2 * NNZ };
    SampleBatch sorted = sample_batch(GRID, COUNT), sample = sample_batch(GRID, COUNT);
    const Csr *a = &sample.pattern;
    CHECK(a->nnz == NNZ);
    int32_t row[GIVEN], column[GIVEN];
    float values[COUNT][GIVEN];
    for (int i = 0; i < GIVEN; i++) {
        const int k = NNZ - 1 - i % NNZ;
        row[i] = row_holding(a->row_start, a->rows, k) + 1;
        column[i] = a->column[k] + 1;
        for (int system = 0; system < COUNT; system++)
            values[system][i] = i < NNZ ? 3 : (float)matrix_of_sample(&sample, system).value[k] - 3;
    }
    const cgsolve_sparse pattern = {.size = sizeof pattern,
                                    .rows = a->rows,
                                    .columns = a->rows,
                                    .nnz = GIVEN,
                                    .row = row,
                                    .column = column,
                                    .format = CGSOLVE_COO,
                                    .value_type = CGSOLVE_FLOAT32,
                                    .index_base = 1};
    const cgsolve_systems systems = {.size = sizeof systems,
                                     .count = COUNT,
                                     .values = values,
                                     .b = sample.b,
                                     .x = sample.x,
                                     .reason = sample.reason};
    const cgsolve_options options = api_options(device);
    cgsolve_batch *batch = NULL;
    CHECK_OK(cgsolve_batch_create(&pattern, &options, &batch, &error));
    CHECK_OK(cgsolve_batch_solve(batch, &systems, &error));
    sample_solve(&sorted, &options, NULL);
    sample_check_converged(&sample);
    CHECK(same_values(sample.x, sorted.x, COUNT * GRID_ROWS));
    cgsolve_batch_destroy(batch);
    sample_batch_free(&sample);
    sample_batch_free(&sorted);
}

#ifdef CGSOLVE_EMULATED
enum { BALLAST_BYTES = 64 }; // the emulator holds a stream's work back by itself
#else
enum { BALLAST_BYTES = 1 << 28 };
#endif

// The test's device plays the caller, whose arrays are right only after much other work on its stream.
TEST_ON_GPU(batch_waits_for_the_callers_stream) {
    enum { COUNT = 3, LENGTH = COUNT * GRID_ROWS };
    SampleBatch sample = sample_batch(GRID, COUNT);
    make_too_hard_for_jacobi(&sample, 1);
    const int64_t entries = COUNT * sample.pattern.nnz;
    const cgsolve_sparse pattern = sample_pattern(&sample);
    cgsolve_options options = api_options(device);
    cgsolve_batch *batch = NULL;
    CHECK_OK(cgsolve_batch_create(&pattern, &options, &batch, &error));
    options.stream = device->stream;
    CHECK_OK(cgsolve_batch_configure(batch, &options, &error));
    cgsolve_systems systems = sample_systems(&sample, 0, COUNT);
    systems.memory = CGSOLVE_GPU;
    CHECK_FAILS(cgsolve_batch_solve(batch, &systems, &error), CGSOLVE_BAD_ARGUMENT, "is in host memory");
    double *values = device_zeroed(device, entries, sizeof(double)),
           *b = device_zeroed(device, LENGTH, sizeof(double));
    double *x = device_zeroed(device, LENGTH, sizeof(double));
    void *ballast = device_alloc(device, BALLAST_BYTES, 1);
    for (int i = 0; i < 200; i++)
        device_fill(device, ballast, i, BALLAST_BYTES);
    device_upload(device, values, sample.values, (size_t)entries * sizeof(double));
    device_upload(device, b, sample.b, LENGTH * sizeof(double));
    systems.values = values;
    systems.b = b;
    systems.x0 = systems.x = x;
    CHECK_OK(cgsolve_batch_solve(batch, &systems, &error));
    CHECK(device_download(device, sample.x, x, LENGTH * sizeof(double)));
    sample_check_converged(&sample);
    for (int i = 0; i < COUNT; i++)
        sample_check(&sample, i, &options);
    cgsolve_batch_destroy(batch);
    device_free_each(device, values, b, x, ballast);
    sample_batch_free(&sample);
}

static int cancel(const cgsolve_progress *progress, void *data) {
    *(int64_t *)data = progress->column;
    return 1;
}

static int64_t group_of(Device *device, SampleShape shape) {
    SampleBatch sample = sample_batch(shape, 1);
    const Csr first = matrix_of_sample(&sample, 0);
    Csr a;
    CHECK(csr_upload(device, &first, &a));
    BatchEngine *engine = batch_engine_create(device, &a);
    CHECK(engine);
    const int64_t group = batch_engine_group(engine) / (device->is_gpu ? 1 : device->threads);
    batch_engine_destroy(engine);
    csr_device_free(device, &a);
    sample_batch_free(&sample);
    return group;
}

TEST_ON_DEVICES(batch_goes_in_groups_between_which_a_monitor_can_cancel) {
    const SampleShape shape = {.rows = 2, .band = 1};
    const int64_t group = group_of(device, shape);
    SampleBatch sample = sample_batch(shape, group + 2);
    cgsolve_options options = api_options(device);
    int64_t last = -1;
    options.monitor = cancel;
    options.monitor_data = &last;
    for (int64_t i = 1; i < group - 1; i++) // which spares the emulator their iterations
        sample_scale_b(&sample, i, 0);
    sample_x(&sample, group)[1] = 7;
    sample_solve(&sample, &options, sample.x);
    CHECK(last == group - 1 && sample_x(&sample, group)[1] == 7);
    for (int64_t i = 0; i < sample.count; i++)
        CHECK(sample.reason[i] == (i < group ? CGSOLVE_CONVERGED : CGSOLVE_INTERRUPTED));
    options.monitor = NULL;
    sample_solve(&sample, &options, sample.x);
    sample_check_converged(&sample);
    CHECK(sample.iterations[0] == 0 && sample.iterations[group] > 0);
    sample_batch_free(&sample);
}

TEST_ON_DEVICES(batch_can_be_cancelled_within_a_solver) {
    SampleBatch sample = sample_batch(GRID, 3);
    cgsolve_options options = api_options(device);
    int64_t last = -1;
    options.monitor = cancel;
    options.monitor_data = &last;
    options.monitor_x = 1;
    sample_solve(&sample, &options, NULL);
    for (int i = 0; i < sample.count; i++)
        CHECK(sample.reason[i] == CGSOLVE_INTERRUPTED && (sample.iterations[i] > 0) == (i == 0));

    options.method = CGSOLVE_METHOD_GMRES; // and one that converges as the monitor cancels is the last too
    options.monitor_x = 0;
    options.tol = 0.9;
    sample_solve(&sample, &options, NULL);
    CHECK(sample.reason[1] == CGSOLVE_INTERRUPTED && sample.iterations[1] == 0);
    sample_batch_free(&sample);
}

TEST_ON_DEVICES(batch_takes_new_limits) {
    SampleBatch sample = sample_batch(GRID, 2);
    const cgsolve_sparse pattern = sample_pattern(&sample);
    const cgsolve_systems systems = sample_systems(&sample, 0, 2);
    cgsolve_options options = api_options(device);
    cgsolve_batch *batch = NULL;
    CHECK_OK(cgsolve_batch_create(&pattern, &options, &batch, &error));
    options.method = CGSOLVE_METHOD_GMRES; // which can't change
    const int64_t limits[] = {0, 3, 96};
    for (int i = 0; i < 3; i++) {
        options.max_iterations = limits[i];
        options.tol = i < 2 ? 1e-8 : 0; // a timing run goes on past rounding
        CHECK_OK(cgsolve_batch_configure(batch, &options, &error));
        CHECK_OK(cgsolve_batch_solve(batch, &systems, &error));
        sample_check(&sample, 1, &options);
        CHECK(sample.reason[1] == CGSOLVE_MAX_ITERATIONS && sample.iterations[1] == options.max_iterations);
        CHECK(sample.method[1] == CGSOLVE_METHOD_CG);
    }
    options.tol = -1;
    CHECK_FAILS(cgsolve_batch_configure(batch, &options, &error), CGSOLVE_BAD_ARGUMENT, "tol");
    cgsolve_batch_destroy(batch);
    sample_batch_free(&sample);
}

#define CHECK_REFUSES(change, words)                                                                         \
    do {                                                                                                     \
        cgsolve_systems systems = sample_systems(&sample, 0, 2);                                             \
        systems.change;                                                                                      \
        CHECK_FAILS(cgsolve_batch_solve(batch, &systems, &error), CGSOLVE_BAD_ARGUMENT, words);              \
    } while (0)

TEST_ON_DEVICES(batch_names_each_bad_argument) {
    SampleBatch sample = sample_batch(GRID, 3);
    const cgsolve_options options = api_options(device);
    cgsolve_sparse pattern = sample_pattern(&sample);
    cgsolve_batch *batch = NULL;
    CHECK_FAILS(cgsolve_batch_create(&pattern, &options, NULL, &error), CGSOLVE_BAD_ARGUMENT,
                "batch is NULL");
    CHECK_FAILS(cgsolve_batch_create(NULL, &options, &batch, &error), CGSOLVE_BAD_ARGUMENT, "is NULL");
    cgsolve_options on_ranks = options;
    on_ranks.ranks = &(cgsolve_ranks){.count = 2};
    CHECK_FAILS(cgsolve_batch_create(&pattern, &on_ranks, &batch, &error), CGSOLVE_BAD_ARGUMENT,
                "a batch can't be shared out among ranks");
    pattern.columns++;
    CHECK_FAILS(cgsolve_batch_create(&pattern, &options, &batch, &error), CGSOLVE_BAD_INPUT, "25 x 26");
    pattern.rows = pattern.columns = pattern.nnz = 0;
    CHECK_FAILS(cgsolve_batch_create(&pattern, &options, &batch, &error), CGSOLVE_BAD_INPUT, "no rows");
    CHECK(!batch);
    pattern = sample_pattern(&sample);
    CHECK_OK(cgsolve_batch_create(&pattern, &options, &batch, &error));
    CHECK_FAILS(cgsolve_batch_solve(batch, NULL, &error), CGSOLVE_BAD_ARGUMENT, "systems is NULL");
    CHECK_FAILS(cgsolve_batch_solve(NULL, NULL, &error), CGSOLVE_BAD_ARGUMENT, "batch is NULL");
    CHECK_REFUSES(size = 8, "CGSOLVE_INIT");
    CHECK_REFUSES(count = -1, "count is -1");
    CHECK_REFUSES(count = INT64_MAX, "count is");
    CHECK_REFUSES(memory = 2, "memory is 2");
    CHECK_REFUSES(values = NULL, "values array is NULL");
    CHECK_REFUSES(b = NULL, "b is NULL");
    CHECK_REFUSES(x = NULL, "x is NULL");
    CHECK_REFUSES(reason = NULL, "reason array is NULL");
    CHECK_REFUSES(x = sample.b + 1, "x overlaps b");
    CHECK_REFUSES(x0 = sample.x + 1, "x0 overlaps x");
    const cgsolve_systems none = CGSOLVE_INIT(cgsolve_systems);
    CHECK_OK(cgsolve_batch_solve(batch, &none, &error));
    cgsolve_batch_destroy(batch);
    cgsolve_batch_destroy(NULL);
    sample_batch_free(&sample);
}
