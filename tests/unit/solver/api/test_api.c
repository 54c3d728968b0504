// The public calls, as a program that embeds the library uses them.
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "tests/unit/solver/api/api_system.h"

static ApiSystem grid;
static cgsolve_error error;

static cgsolve_solver *grid_solver(const cgsolve_options *options) {
    cgsolve_solver *solver = NULL;
    api_make_system(&grid, 12);
    CHECK_OK(cgsolve_solver_create(&grid.a, options, &solver, &error));
    return solver;
}

TEST(api_needs_no_options_result_or_error) {
    cgsolve_solver *solver = grid_solver(NULL);
    CHECK(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, NULL, NULL) == CGSOLVE_OK);
    CHECK(api_residual(&grid) < 1.0001e-8);
    CHECK(cgsolve_solve(solver, NULL, NULL, grid.x, CGSOLVE_HOST, NULL, NULL) == CGSOLVE_BAD_ARGUMENT);
    cgsolve_solver_destroy(solver);
    cgsolve_solver_destroy(NULL);
    cgsolve_operator_destroy(NULL);
}

TEST_ON_DEVICES(api_serves_an_older_callers_shorter_structs) {
    cgsolve_options options;
    memset(&options, 0xff, sizeof options);
    cgsolve_options_init_sized(&options, offsetof(cgsolve_options, atol));
    CHECK(options.tol == 1e-8 && isnan(options.atol));
    options.device = api_options(device).device;
    options.tol = 1e-12;
    cgsolve_solver *solver = grid_solver(&options);

    cgsolve_result result = {.size = offsetof(cgsolve_result, residual), .residual = -1};
    CHECK_OK(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, &result, &error));
    CHECK(result.iterations > 0 && result.residual == -1 &&
          result.size == offsetof(cgsolve_result, residual));
    CHECK(api_residual(&grid) < 1.01e-12);
    cgsolve_solver_destroy(solver);
}

TEST(api_refuses_only_the_newer_options_that_are_set) {
    struct {
        cgsolve_options options;
        int64_t unknown;
    } newer = {.unknown = 1};
    cgsolve_options_init_sized(&newer.options, sizeof newer);
    newer.options.device = CGSOLVE_DEVICE_CPU;
    CHECK_OK(cgsolve_device_probe(&newer.options, NULL, &error));
    newer.unknown = 1;
    CHECK_FAILS(cgsolve_device_probe(&newer.options, NULL, &error), CGSOLVE_BAD_ARGUMENT, "newer than");
}

#define CHECK_OPTION_REFUSED(member, value, words)                                                           \
    (options = api_options(device), options.member = (value),                                                \
     CHECK_FAILS(cgsolve_solver_create(&grid.a, &options, &solver, &error), CGSOLVE_BAD_ARGUMENT, words))

TEST_ON_CPU(api_names_a_bad_option) {
    cgsolve_options options;
    cgsolve_solver *solver = NULL;
    api_make_system(&grid, 3);
    CHECK_OPTION_REFUSED(size, 0, "cgsolve_options_init");
    CHECK_OPTION_REFUSED(method, 7, "method is 7");
    CHECK_OPTION_REFUSED(precond, -1, "precond is -1");
    CHECK_OPTION_REFUSED(threads, -2, "threads is -2");
    CHECK_OPTION_REFUSED(ilu_effort, 4, "ilu_effort is 4");
    CHECK_OPTION_REFUSED(sigma, 1000, "1000");
    CHECK_OPTION_REFUSED(tol, -1, "tol is -1");
    CHECK_OPTION_REFUSED(atol, INFINITY, "atol is inf");
    CHECK_OPTION_REFUSED(blas, CGSOLVE_BLAS_CUBLAS, "cuBLAS runs only on a GPU");
    CHECK_OPTION_REFUSED(spmv, CGSOLVE_SPMV_CUSPARSE, "cuSPARSE runs only on a GPU");
    CHECK(!solver);
}

TEST(api_falls_back_to_the_cpu_only_when_it_may) {
    cgsolve_device_info info = CGSOLVE_INIT(cgsolve_device_info);
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.gpu_index = 999;
    CHECK_OK(cgsolve_device_probe(&options, &info, &error));
    CHECK(info.device == CGSOLVE_DEVICE_CPU && info.why_not_gpu[0] && info.name[0] && info.threads > 0);
    options.device = CGSOLVE_DEVICE_GPU;
    CHECK_FAILS(cgsolve_device_probe(&options, &info, &error), CGSOLVE_DEVICE_FAILED, info.why_not_gpu);
    options.device = CGSOLVE_DEVICE_AUTO;
    options.blas = CGSOLVE_BLAS_CUBLAS;
    CHECK_FAILS(cgsolve_device_probe(&options, &info, &error), CGSOLVE_DEVICE_FAILED, "cuBLAS needs a GPU");
}

TEST_ON_DEVICES(api_names_a_malformed_matrix) {
    const cgsolve_options options = api_options(device);
    cgsolve_solver *solver = NULL;
    int32_t offsets[] = {0, 2, 1}, columns[] = {0, 2};
    double values[] = {1, NAN};
    cgsolve_sparse a = {.size = sizeof a,
                        .rows = 2,
                        .columns = 2,
                        .nnz = 2,
                        .row = offsets,
                        .column = columns,
                        .values = values};
    CHECK_FAILS(cgsolve_solver_create(NULL, &options, &solver, &error), CGSOLVE_BAD_ARGUMENT, "NULL");
    CHECK_FAILS(cgsolve_solver_create(&a, &options, &solver, &error), CGSOLVE_BAD_INPUT, "offsets decrease");
    offsets[1] = 1, offsets[2] = 2;
    CHECK_FAILS(cgsolve_solver_create(&a, &options, &solver, &error), CGSOLVE_BAD_INPUT, "column[1] is 2");
    columns[1] = 1;
    CHECK_FAILS(cgsolve_solver_create(&a, &options, &solver, &error), CGSOLVE_BAD_INPUT, "values[1] is NaN");
    CHECK(!solver);
}

TEST_ON_DEVICES(api_failures_leave_the_solver_usable) {
    cgsolve_options options = api_options(device);
    cgsolve_solver *solver = grid_solver(&options);
    grid.b[5] = INFINITY;
    CHECK_FAILS(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, NULL, &error), CGSOLVE_BAD_INPUT,
                "of b");
    grid.b[5] = 1;
    api_check_solves(solver, &grid);

    options.tol = NAN;
    CHECK_FAILS(cgsolve_solver_configure(solver, &options, &error), CGSOLVE_BAD_ARGUMENT, "tol");
    CHECK_FAILS(cgsolve_solver_set_values(solver, NULL, CGSOLVE_HOST, &error), CGSOLVE_BAD_ARGUMENT, "NULL");
    api_check_solves(solver, &grid);

    const double kept = grid.values[7];
    grid.values[7] = NAN;
    CHECK_FAILS(cgsolve_solver_set_values(solver, grid.values, CGSOLVE_HOST, &error), CGSOLVE_BAD_INPUT,
                "values[7] is NaN");
    CHECK_FAILS(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, NULL, &error), CGSOLVE_BAD_INPUT,
                "refused");
    grid.values[7] = kept;
    api_scale_values(&grid, 3);
    CHECK_OK(cgsolve_solver_set_values(solver, grid.values, CGSOLVE_HOST, &error));
    api_check_solves(solver, &grid);
    cgsolve_solver_destroy(solver);
}

static int cancel_at_three(const cgsolve_progress *progress, void *residual) {
    *(double *)residual = progress->relative_residual;
    return progress->iteration == 3;
}

TEST_ON_DEVICES(api_monitor_cancels_and_keeps_x) {
    double seen = 0;
    cgsolve_options options = api_options(device);
    options.monitor = cancel_at_three;
    options.monitor_data = &seen;
    options.monitor_x = 1;
    cgsolve_solver *solver = grid_solver(&options);
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    CHECK_OK(cgsolve_solve(solver, grid.b, NULL, grid.x, CGSOLVE_HOST, &result, &error));
    CHECK(result.reason == CGSOLVE_INTERRUPTED && result.iterations == 3);
    CHECK(seen < 0.1 && fabs(api_residual(&grid) / seen - 1) < 1e-9);
    options = api_options(device);
    CHECK_OK(cgsolve_solver_configure(solver, &options, &error));
    api_check_solves(solver, &grid);
    cgsolve_solver_destroy(solver);
}

typedef struct {
    ApiSystem system;
    cgsolve_options options;
    cgsolve_error error;
} ThreadJob;

static void *run_job(void *data) {
    ThreadJob *job = data;
    ApiSystem *system = &job->system;
    for (int round = 0; round < 3 && job->error.status == CGSOLVE_OK; round++) {
        cgsolve_solver *solver = NULL;
        if (cgsolve_solver_create(&system->a, &job->options, &solver, &job->error) == CGSOLVE_OK)
            cgsolve_solve(solver, system->b, NULL, system->x, CGSOLVE_HOST, NULL, &job->error);
        cgsolve_solver_destroy(solver);
    }
    return NULL;
}

TEST_ON_DEVICES(api_handles_work_from_separate_threads) {
    enum { JOBS = 6 };
    static ThreadJob jobs[JOBS];
    pthread_t threads[JOBS];
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = (ThreadJob){.options = api_options(device)};
        jobs[i].options.precond = (cgsolve_precond)i;
        api_make_system(&jobs[i].system, 8 + i);
        CHECK(pthread_create(&threads[i], NULL, run_job, &jobs[i]) == 0);
    }
    for (int i = 0; i < JOBS; i++)
        pthread_join(threads[i], NULL);
    for (ThreadJob *job = jobs; job < jobs + JOBS; job++) {
        CHECK_THAT(job->error.status == CGSOLVE_OK, "%s", job->error.message);
        CHECK(api_residual(&job->system) < 1.0001e-8);
        grid = job->system;
        run_job(job);
        for (int64_t i = 0; i < grid.a.rows; i++)
            CHECK(grid.x[i] == job->system.x[i]);
    }
}

TEST_ON_DEVICES(api_operator_multiplies_and_survives_refusals) {
    const int32_t offsets[] = {0, 2, 3}, columns[] = {0, 2, 1};
    const cgsolve_sparse a = {.size = sizeof a,
                              .rows = 2,
                              .columns = 3,
                              .nnz = 3,
                              .row = offsets,
                              .column = columns,
                              .values = (const double[]){1, 2, 3}};
    cgsolve_options options = api_options(device);
    cgsolve_operator *op = NULL;
    options.precision = CGSOLVE_PRECISION_MIXED;
    CHECK_FAILS(cgsolve_operator_create(&a, &options, &op, &error), CGSOLVE_BAD_ARGUMENT, "not mixed");
    options.precision = CGSOLVE_PRECISION_SINGLE;
    CHECK_OK(cgsolve_operator_create(&a, &options, &op, &error));
    float x[] = {1, 10, 100}, y[] = {NAN, NAN};
    CHECK_OK(cgsolve_operator_multiply(op, 2, x, 0, y, CGSOLVE_HOST, &error));
    CHECK(y[0] == 402 && y[1] == 60);

    CHECK_FAILS(cgsolve_operator_multiply(op, 1, x, 0, x + 1, CGSOLVE_HOST, &error), CGSOLVE_BAD_ARGUMENT,
                "overlap");
    CHECK_FAILS(cgsolve_operator_set_values(op, (const double[]){1, 1e39, 1}, CGSOLVE_HOST, &error),
                CGSOLVE_BAD_INPUT, "too large for single");
    CHECK_FAILS(cgsolve_operator_multiply(op, 1, x, 0, y, CGSOLVE_HOST, &error), CGSOLVE_BAD_INPUT,
                "refused");
    CHECK_OK(cgsolve_operator_set_values(op, (const double[]){4, 5, 6}, CGSOLVE_HOST, &error));
    CHECK_OK(cgsolve_operator_multiply(op, 1, x, -1, y, CGSOLVE_HOST, &error));
    CHECK(y[0] == 102 && y[1] == 0);
    cgsolve_operator_destroy(op);
}

TEST(every_status_can_be_agreed_on) {
    for (cgsolve_status status = CGSOLVE_BAD_ARGUMENT; status <= CGSOLVE_CALLBACK_FAILED; status++) {
        error = (cgsolve_error){status, "the program's own words"};
        CHECK_FAILS(cgsolve_ranks_agree(NULL, &error), status, "the program's own words");
    }
    error = (cgsolve_error){CGSOLVE_CALLBACK_FAILED + 1, ""};
    CHECK_FAILS(cgsolve_ranks_agree(NULL, &error), CGSOLVE_BAD_ARGUMENT, "the error's status is 7");
}
