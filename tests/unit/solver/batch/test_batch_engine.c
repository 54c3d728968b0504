// The batch engine by itself, with no solver to fall back on.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "solver/engines/batch/batch.h"
#include "tests/unit/solver/batch/sample_batch.h"

static const SampleShape GRID = {.rows = 36, .width = 6};
static const BatchJob USUAL = {.jacobi = true, .tol = 1e-8, .max_iterations = 200};

typedef struct {
    Device *device;
    SampleBatch sample;
    BatchEngine *engine;
    const BatchOutcome *outcomes;
    bool shares_values, guesses;
} EngineTrial;

static EngineTrial open_trial(Device *device, SampleShape shape, int64_t count) {
    EngineTrial trial = {.device = device, .sample = sample_batch(shape, count)};
    Csr a;
    const Csr first = matrix_of_sample(&trial.sample, 0);
    CHECK(csr_upload(device, &first, &a));
    trial.engine = batch_engine_create(device, &a);
    csr_device_free(device, &a);
    CHECK(device_ok(device));
    return trial;
}

static void close_trial(EngineTrial *trial) {
    batch_engine_destroy(trial->engine);
    sample_batch_free(&trial->sample);
}

// Runs some of the systems, and checks their outcomes.
static void run_part(EngineTrial *trial, BatchJob job, int64_t first, int64_t count) {
    Device *device = trial->device;
    SampleBatch *sample = &trial->sample;
    const int64_t length = count * sample->pattern.rows, nnz = sample->pattern.nnz;
    job.count = count;
    job.value_stride = trial->shares_values ? 0 : nnz;
    job.values = device_uploaded(device, matrix_of_sample(sample, first).value,
                                 trial->shares_values ? nnz : count * nnz, sizeof(double));
    job.b = device_uploaded(device, sample_b(sample, first), length, sizeof(double));
    job.x = device_uploaded(device, sample_x(sample, first), length, sizeof(double));
    job.x0 = trial->guesses ? job.x : NULL;
    CHECK(trial->engine);
    trial->outcomes = batch_engine_run(trial->engine, &job);
    CHECK(trial->outcomes &&
          device_download(device, sample_x(sample, first), job.x, (size_t)length * sizeof(double)));
    device_free_each(device, (void *)job.values, (void *)job.b, job.x);
    for (int64_t i = first; i < first + count; i++) {
        const BatchOutcome *outcome = &trial->outcomes[i - first];
        sample->reason[i] = outcome->reason;
        sample->method[i] = outcome->method;
        sample->iterations[i] = outcome->iterations;
        sample->residual[i] = outcome->residual;
        sample->b_norm[i] = outcome->b_norm;
        sample_check(sample, i, &(cgsolve_options){.tol = job.tol, .atol = job.atol});
        CHECK(outcome->iterations <= job.max_iterations &&
              (trial->guesses || !(outcome->residual > outcome->b_norm)));
    }
}

static void run_all(EngineTrial *trial, BatchJob job) {
    run_part(trial, job, 0, trial->sample.count);
}

enum {
    PLAIN,
    SINGULAR,
    INDEFINITE,
    NONSYMMETRIC,
    NAN_VALUE,
    INFINITE_B,
    ZERO_B,
    ZERO_MATRIX,
    HUGE_VALUES,
    TINY_VALUES,
    SUBNORMAL_VALUES,
    HUGE_B,
    TINY_B,
    OVERFLOWING_B,
    OVERFLOWING_X,
    SUBNORMAL_B,
    NEGATIVE,
    KINDS
};

static void mix(SampleBatch *sample) {
    sample_make_singular(sample, SINGULAR);
    sample_scale(sample, INDEFINITE, 0.4, 1);
    sample_make_nonsymmetric(sample, NONSYMMETRIC);
    matrix_of_sample(sample, NAN_VALUE).value[7] = NAN;
    sample_b(sample, INFINITE_B)[3] = INFINITY;
    sample_scale_b(sample, ZERO_B, 0);
    sample_scale(sample, ZERO_MATRIX, 0, 0);
    sample_scale(sample, HUGE_VALUES, 1e300, 1e300);
    sample_scale(sample, TINY_VALUES, 1e-300, 1e-300);
    sample_scale(sample, SUBNORMAL_VALUES, 1e-315, 1e-315);
    sample_scale_b(sample, SUBNORMAL_VALUES, 1e-100);
    sample_scale_b(sample, HUGE_B, 1e300);
    sample_scale_b(sample, TINY_B, 1e-300);
    sample_scale_b(sample, OVERFLOWING_B, 1e308);
    sample_scale(sample, OVERFLOWING_X, 1e-300, 1e-300);
    sample_scale_b(sample, OVERFLOWING_X, 1e300);
    sample_scale_b(sample, SUBNORMAL_B, 1e-320);
    sample_scale(sample, NEGATIVE, -1, -1);
}

static bool ends_as_it_should(int kind, cgsolve_reason reason) {
    if (kind == NAN_VALUE || kind == INFINITE_B || kind == OVERFLOWING_B || kind == OVERFLOWING_X)
        return reason == CGSOLVE_NOT_FINITE;
    return (reason != CGSOLVE_CONVERGED) == (kind == SINGULAR || kind == ZERO_MATRIX || kind == SUBNORMAL_B);
}

TEST_ON_DEVICES(batch_engine_gives_each_system_of_a_mixture_its_own_outcome) {
    EngineTrial trial = open_trial(device, GRID, KINDS);
    SampleBatch *sample = &trial.sample;
    mix(sample);
    for (int jacobi = 0; jacobi < 2; jacobi++) {
        BatchJob job = USUAL;
        job.jacobi = jacobi;
        run_all(&trial, job);
        for (int kind = 0; kind < KINDS; kind++)
            CHECK_THAT(ends_as_it_should(kind, sample->reason[kind]), "kind %d: %s", kind,
                       cgsolve_reason_name(sample->reason[kind]));
        CHECK(sample->method[PLAIN] == CGSOLVE_METHOD_CG && sample->method[NEGATIVE] == CGSOLVE_METHOD_CG);
        CHECK(sample->method[NONSYMMETRIC] == CGSOLVE_METHOD_BICGSTAB &&
              trial.outcomes[NONSYMMETRIC].restarts == 0);
        CHECK(sample->method[INDEFINITE] == CGSOLVE_METHOD_BICGSTAB &&
              trial.outcomes[INDEFINITE].restarts > 0);
        CHECK(sample->iterations[ZERO_B] == 0 && isnan(sample->residual[NAN_VALUE]));
    }
    for (int kind = 0; kind < KINDS; kind++) {
        double together[36];
        const double residual = sample->residual[kind];
        const int64_t iterations = sample->iterations[kind];
        memcpy(together, sample_x(sample, kind), sizeof together);
        run_part(&trial, USUAL, kind, 1);
        for (int row = 0; row < GRID.rows; row++)
            CHECK_THAT(together[row] == sample_x(sample, kind)[row], "kind %d differs alone", kind);
        CHECK(iterations == sample->iterations[kind] &&
              (isnan(residual) || residual == sample->residual[kind]));
    }
    close_trial(&trial);
}

TEST_ON_DEVICES(batch_engine_keeps_to_the_method_that_is_named) {
    EngineTrial trial = open_trial(device, GRID, KINDS);
    mix(&trial.sample);
    BatchJob job = USUAL;
    job.method = CGSOLVE_METHOD_CG;
    run_part(&trial, job, INDEFINITE, 1);
    CHECK(trial.outcomes->reason == CGSOLVE_INDEFINITE && trial.outcomes->method == CGSOLVE_METHOD_CG);
    job.method = CGSOLVE_METHOD_BICGSTAB;
    run_part(&trial, job, PLAIN, 1);
    CHECK(trial.outcomes->reason == CGSOLVE_CONVERGED && trial.outcomes->method == CGSOLVE_METHOD_BICGSTAB);
    close_trial(&trial);
}

// There are more systems than slots, so each slot has held others before.
TEST_ON_DEVICES(batch_engine_repeats_to_the_bit_on_any_threads) {
    enum { COUNT = 150, ROWS = 9 };
    static double first[COUNT * ROWS];
    const int threads = device->threads;
    for (device->threads = 1; device->threads <= 3; device->threads += 2) {
        EngineTrial trial = open_trial(device, (SampleShape){.rows = ROWS, .width = 3}, COUNT);
        for (int i = 0; i < COUNT; i += 3)
            sample_make_nonsymmetric(&trial.sample, i);
        run_all(&trial, USUAL);
        sample_check_converged(&trial.sample);
        for (int i = 0; i < COUNT * ROWS; i++) {
            CHECK(device->threads == 1 || first[i] == trial.sample.x[i]);
            first[i] = trial.sample.x[i];
        }
        close_trial(&trial);
    }
    device->threads = threads;
}

static bool solves_shape(Device *device, SampleShape shape) {
    EngineTrial trial = open_trial(device, shape, 2);
    const bool fits = trial.engine;
    if (fits) {
        sample_make_nonsymmetric(&trial.sample, 1);
        run_all(&trial, USUAL);
        sample_check_converged(&trial.sample);
    }
    close_trial(&trial);
    return fits;
}

static bool has_shared_memory(const Device *device, size_t kibibytes) {
    return !device->is_gpu || device->gpu.shared_bytes >= kibibytes << 10;
}

TEST_ON_DEVICES(batch_engine_takes_every_size_up_to_the_largest) {
    const int32_t sizes[] = {1, 2, 3, 31, 32, 33, 96, 97, 256, 1025};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        CHECK(solves_shape(device, (SampleShape){.rows = sizes[i], .band = 1}));
    for (int32_t rows = 1536; rows <= 1537; rows++) // where a thread's rows go from three to six
        CHECK(solves_shape(device, (SampleShape){.rows = rows, .band = 1}) == has_shared_memory(device, 87));
    int32_t largest = 1;
    while (batch_may_fit(device, largest + 1, 1))
        largest++;
    CHECK(solves_shape(device, (SampleShape){.rows = largest}) == has_shared_memory(device, 91));
    CHECK(solves_shape(device, (SampleShape){.rows = largest, .band = 2}) == has_shared_memory(device, 211));
    CHECK(!solves_shape(device, (SampleShape){.rows = largest + 1}));
}

TEST_ON_DEVICES(batch_engine_takes_long_and_empty_rows) {
    CHECK(solves_shape(device, (SampleShape){.rows = 1000, .hub = true}));
    CHECK(solves_shape(device, (SampleShape){.rows = 60, .band = 60}));
    CHECK(solves_shape(device, (SampleShape){.rows = 200, .band = 2, .hub = true, .empty = 5}));
    CHECK(solves_shape(device, (SampleShape){.rows = 40, .empty = 1}));

    EngineTrial trial = open_trial(device, (SampleShape){.rows = 20, .band = 1, .empty = 5}, 1);
    trial.sample.b[4] = 1;
    run_all(&trial, USUAL);
    CHECK(trial.outcomes->reason != CGSOLVE_CONVERGED);
    trial.sample.b[4] = 0;
    trial.sample.x[4] = INFINITY; // which no row reads
    trial.guesses = true;
    run_all(&trial, USUAL);
    sample_check_converged(&trial.sample);
    close_trial(&trial);
}

TEST_ON_DEVICES(batch_engine_starts_from_a_guess_unless_it_is_useless) {
    enum { SOLVED, NEARBY, SPOILT, FOR_ZERO_B, FAR_OFF, GUESSES };
    EngineTrial trial = open_trial(device, GRID, GUESSES);
    SampleBatch *sample = &trial.sample;
    run_all(&trial, USUAL);
    const int64_t from_zero = sample->iterations[NEARBY];
    sample_x(sample, NEARBY)[5] += 1e-5;
    sample_x(sample, SPOILT)[5] = NAN;
    sample_scale_b(sample, FOR_ZERO_B, 0);
    sample_x(sample, FAR_OFF)[5] = 1e20;
    trial.guesses = true;
    run_all(&trial, USUAL);
    sample_check_converged(sample);
    CHECK(sample->iterations[SOLVED] == 0 && sample->iterations[FOR_ZERO_B] == 0);
    CHECK(sample->iterations[NEARBY] > 0 && sample->iterations[NEARBY] < from_zero);
    CHECK(trial.outcomes[FAR_OFF].restarts > 0); // the recurrence alone met the goal
    close_trial(&trial);
}

TEST_ON_DEVICES(batch_engine_is_not_fooled_by_rounding) {
    EngineTrial trial = open_trial(device, (SampleShape){.rows = 1}, 1);
    trial.sample.values[0] = 3;
    trial.sample.b[0] = 1;
    BatchJob job = USUAL;
    job.tol = 1e-17;
    run_all(&trial, job);
    CHECK(trial.outcomes->reason == CGSOLVE_STAGNATED && trial.outcomes->at_rounding_level);
    CHECK(trial.sample.x[0] == 1.0 / 3);
    job.atol = 1e-16;
    run_all(&trial, job);
    sample_check_converged(&trial.sample);
    close_trial(&trial);
}

// r.Ar = 0 for the first r, so BiCGSTAB breaks down before its first iteration.
TEST_ON_DEVICES(batch_engine_takes_a_new_shadow_after_a_breakdown) {
    EngineTrial trial = open_trial(device, (SampleShape){.rows = 2, .band = 1}, 1);
    memcpy(trial.sample.values, (double[]){0, 1, 1, 0}, 4 * sizeof(double));
    memcpy(trial.sample.b, (double[]){1, 0}, 2 * sizeof(double));
    run_all(&trial, USUAL);
    sample_check_converged(&trial.sample);
    CHECK(trial.outcomes->restarts > 0 && trial.outcomes->method == CGSOLVE_METHOD_BICGSTAB);
    close_trial(&trial);
}

TEST_ON_DEVICES(batch_engine_returns_the_best_x_of_a_failure) {
    enum { COUNT = 4 };
    EngineTrial trial = open_trial(device, (SampleShape){.rows = 64, .width = 8}, COUNT);
    for (int i = 0; i < COUNT; i++) {
        sample_make_singular(&trial.sample, i);
        for (int row = 0; row < 64; row++) // it nearly has a solution
            sample_b(&trial.sample, i)[row] = (row % 2 ? 1 : -1) + 1e-3;
    }
    BatchJob job = USUAL;
    job.method = CGSOLVE_METHOD_CG;
    job.log_room = 61;
    run_all(&trial, job);
    const BatchStep *step = batch_engine_steps(trial.engine);
    CHECK(step);
    for (int i = 0; i < COUNT; i++) {
        double lowest = INFINITY;
        for (int64_t j = 0; j <= trial.outcomes[i].iterations; j++)
            lowest = fmin(lowest, step++->residual);
        CHECK(trial.outcomes[i].reason != CGSOLVE_CONVERGED && trial.outcomes[i].iterations < job.log_room);
        CHECK(trial.outcomes[i].residual <= 2 * lowest && step[-1].true_residual > 10 * lowest);
    }
    close_trial(&trial);
}

static void check_history(const SampleBatch *sample, int64_t system, const BatchStep *steps) {
    const cgsolve_options options = {.size = sizeof options,
                                     .device = CGSOLVE_DEVICE_CPU,
                                     .method = CGSOLVE_METHOD_CG,
                                     .tol = USUAL.tol,
                                     .max_iterations = -1};
    cgsolve_sparse a = sample_pattern(sample);
    a.values = sample->values;
    cgsolve_solver *solver = NULL;
    cgsolve_error error;
    cgsolve_history history = CGSOLVE_INIT(cgsolve_history);
    double x[36];
    CHECK_OK(cgsolve_solver_create(&a, &options, &solver, &error));
    CHECK_OK(cgsolve_solve(solver, sample_b(sample, system), NULL, x, CGSOLVE_HOST, NULL, &error));
    CHECK(cgsolve_solver_history(solver, &history) && history.count == sample->iterations[system] + 1);
    for (int64_t i = 0; i < history.count; i++) {
        CHECK(fabs(steps[i].residual - history.residual[i]) <= 1e-6 * history.residual[i]);
        CHECK(!isnan(steps[i].true_residual) == (i == 0 || i == history.count - 1));
        CHECK(i == 0 || (steps[i].alpha > 0.5 && steps[i].alpha < 2 && steps[i].beta > 0));
    }
    CHECK(steps[history.count - 1].true_residual == sample->residual[system]);
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(batch_engine_logs_the_columns_of_one_matrix_as_a_solver_would) {
    enum { COLUMNS = 4 };
    EngineTrial trial = open_trial(device, GRID, COLUMNS);
    SampleBatch *sample = &trial.sample;
    const Csr a = matrix_of_sample(sample, 0);
    for (int i = 1; i < COLUMNS; i++)
        memcpy(matrix_of_sample(sample, i).value, a.value, (size_t)a.nnz * sizeof(double));
    sample_scale_b(sample, 1, 0);
    sample_scale_b(sample, 2, 1e200);
    double inverse[36];
    for (int row = 0; row < a.rows; row++)
        inverse[row] = 1 / entry_at(&a, row, row);
    trial.shares_values = true;
    BatchJob job = {.method = CGSOLVE_METHOD_CG,
                    .tol = USUAL.tol,
                    .max_iterations = 1000,
                    .log_room = 50,
                    .inverse_diagonal = device_uploaded(device, inverse, a.rows, sizeof *inverse)};
    run_all(&trial, job);
    sample_check_converged(sample);
    const BatchStep *steps = batch_engine_steps(trial.engine);
    CHECK(steps);
    for (int i = 0; i < COLUMNS; steps += sample->iterations[i++] + 1)
        check_history(sample, i, steps);

    device_free(device, (void *)job.inverse_diagonal);
    job.inverse_diagonal = NULL;
    job.log_room = 4;
    float alpha[2];
    for (int i = 0; i < 2; i++) {
        job.uniform = i ? 0.25 : 1;
        run_all(&trial, job);
        CHECK(trial.outcomes->reason == CGSOLVE_MAX_ITERATIONS && trial.outcomes->iterations == 3);
        alpha[i] = batch_engine_steps(trial.engine)[1].alpha;
    }
    CHECK(alpha[1] == 4 * alpha[0]);
    close_trial(&trial);
}
