// Columns that advance together on one reading of the matrix.
#include <math.h>
#include <string.h>

#include "spmv/columns/columns.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/precond/amg/cantilever.h"
#include "tests/unit/solver/api/api_system.h"
#include "tests/unit/solver/boundary_systems.h"
#include "tests/unit/solver/driver/columns/column_trial.h"

static cgsolve_options plan(const Device *device, cgsolve_method method, cgsolve_precond precond) {
    cgsolve_options options = api_options(device);
    options.method = method;
    options.precond = precond;
    return options;
}

static ColumnTrial on_plane(AmgPlane plane, int count) {
    return column_trial_open(solve_trial_open(amg_plane(plane)), count);
}

// An eigenvector of the grid, which takes one iteration.
static void make_easy(ColumnTrial *trial, int column, int size) {
    for (int i = 0; i < size * size; i++) {
        const int across = i % size + 1, up = i / size + 1;
        column_of(trial, trial->b, column)[i] = sin(M_PI * across / (size + 1)) * sin(M_PI * up / (size + 1));
    }
}

TEST_ON_DEVICES(lock_step_gives_each_column_its_own_size_stop_and_history) {
    for (int bits = LEAST_WIDTH_BITS; bits <= most_width_bits(device); bits++) {
        for (int bicgstab = 0; bicgstab < 2; bicgstab++) {
            ColumnTrial trial =
                on_plane((AmgPlane){6, .fixed_boundary = true, .convection = bicgstab}, (1 << bits) + 3);
            const cgsolve_options options =
                plan(device, CGSOLVE_METHOD_AUTO, bits == 3 ? CGSOLVE_PRECOND_NONE : CGSOLVE_PRECOND_JACOBI);
            scale_column(&trial, 1, 1e290);
            scale_column(&trial, 2, 0);
            scale_column(&trial, 3, 1e-290);
            make_easy(&trial, 4, 6);
            column_trial_configure(&trial, &options);
            column_trial_solve(&trial, 1 << bits, NULL);
            CHECK(trial.result[2].iterations == 0 && trial.record[2].order == 0);
            CHECK(bicgstab || (trial.result[4].iterations == 1 && trial.record[4].order == 1));
            for (int c = 0; c < trial.count; c++)
                column_trial_check_like_alone(&trial, c, 1 << bits);
            column_trial_close(&trial);
        }
    }
}

TEST_ON_GPU(lock_step_takes_seven_vectors_for_each_column_of_its_width) {
    enum { SIZE = 16, VECTOR = SIZE * SIZE * sizeof(double) };
    ColumnTrial trial = on_plane((AmgPlane){SIZE, .fixed_boundary = true}, MOST_TRIAL_COLUMNS);
    cgsolve_options options = plan(device, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
    options.max_iterations = 1;
    column_trial_configure(&trial, &options);
    int64_t narrower = 0;
    for (int width = 4; width <= MOST_WIDTH; width *= 2) {
        column_trial_solve(&trial, width, NULL);
        const int64_t held = trial.result->device_bytes, each = (held - narrower) / (width / 2);
        CHECK_THAT(!narrower || each / VECTOR == 7, "%d bytes for a column", (int)each);
        narrower = held;
    }
    column_trial_close(&trial);
}

TEST_ON_DEVICES(lock_step_runs_multigrid_on_scalars_and_nodes) {
    for (int kind = 0; kind < 3; kind++) {
        Cantilever bar = cantilever_make((CantileverShape){2, 24, 6, .jitter = 0.2, .rollers = 3});
        ColumnTrial trial = kind == 2
                                ? column_trial_open(cantilever_trial(&bar), 5)
                                : on_plane((AmgPlane){20, .fixed_boundary = true, .convection = kind}, 5);
        cgsolve_options options = plan(device, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_AMG);
        options = kind == 2 ? with_coordinates(options, &bar) : options;
        options.tol = 1e-5;
        column_trial_configure(&trial, &options);
        column_trial_solve(&trial, 4, NULL);
        column_trial_check_like_alone(&trial, 4, 4);
        CHECK(strstr(trial.one.last.precond_description, "aggregation"));
        column_trial_close(&trial);
        cantilever_free(&bar);
    }
}

TEST_ON_DEVICES(lock_step_runs_multigrid_in_single_precision_after_auto_has_chosen_it) {
    skip_if_emulated(device);
    ColumnTrial trial =
        column_trial_open(solve_trial_open(amg_generated(device->is_gpu ? "grid3d:130" : "grid3d:45")), 9);
    cgsolve_options options = api_options(device);
    options.threads = 0;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    CHECK(trial.record[0].first.precond == CGSOLVE_PRECOND_JACOBI && trial.record[0].last.width == 1);
    column_trial_check_like_alone(&trial, 3, 4);
    CHECK(trial.result[3].attempts == 1 && strstr(trial.one.last.precond_description, "in single precision"));
    column_trial_close(&trial);
}

TEST_ON_DEVICES(lock_step_keeps_a_column_with_no_solution_from_disturbing_the_others) {
    enum { SIZE = 5, ROWS = SIZE * SIZE, COUNT = 6, HOPELESS = 1 };
    ColumnTrial trial = on_plane((AmgPlane){.size = SIZE}, COUNT);
    const cgsolve_options options = plan(device, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_JACOBI);
    for (int c = 0; c < COUNT; c++)
        subtract_mean(&trial, c);
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    double undisturbed[COUNT * ROWS];
    memcpy(undisturbed, trial.x, sizeof undisturbed);

    column_of(&trial, trial.b, HOPELESS)[0] += 1;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    for (int c = 0; c < COUNT; c++) {
        CHECK((trial.result[c].reason == CGSOLVE_CONVERGED) == (c != HOPELESS));
        for (int i = c * ROWS; i < (c + 1) * ROWS && c != HOPELESS; i++)
            CHECK(trial.x[i] == undisturbed[i]);
    }
    CHECK(strstr(trial.result[HOPELESS].advice, "there is no solution"));
    column_trial_close(&trial);
}

// CG meets the negative eigenvalues in every column but the eigenvector's.
TEST_ON_DEVICES(lock_step_retries_a_failed_column_alone) {
    ColumnTrial trial = on_plane((AmgPlane){5, .fixed_boundary = true, .shift = -1.7}, 4);
    const cgsolve_options options = plan(device, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_JACOBI);
    make_easy(&trial, 2, 5);
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    CHECK(trial.record[2].order == 0 && trial.record[2].last.width == 4);
    CHECK(trial.record[0].first.reason == CGSOLVE_INDEFINITE &&
          trial.record[0].last.method == CGSOLVE_METHOD_MINRES);
    for (int c = 0; c < trial.count; c++)
        CHECK(trial.result[c].reason == CGSOLVE_CONVERGED);
    column_trial_configure(&trial, &options);
    column_trial_alone(&trial, 0);
    for (int i = 0; i < trial.one.a.rows; i++)
        CHECK(trial.x[i] == trial.one.x[i]);
    column_trial_close(&trial);
}

TEST_ON_DEVICES(lock_step_restarts_columns_near_the_rounding_level_and_heeds_limits_and_guesses) {
    ColumnTrial trial = on_plane((AmgPlane){6, .fixed_boundary = true}, 5);
    cgsolve_options options = plan(device, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
    options.max_iterations = 7;
    options.true_every = 3;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    double reached[MOST_TRIAL_COLUMNS] = {0};
    for (int c = 0; c < trial.count; c++) {
        CHECK(trial.result[c].reason == CGSOLVE_MAX_ITERATIONS && trial.result[c].iterations == 7);
        CHECK(trial.record[c].last.width == 4);
        reached[c] = trial.result[c].residual;
    }
    options.max_iterations = 200;
    options.true_every = 0;
    options.tol = 1e-18;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, trial.x);
    for (int c = 0; c < trial.count; c++) {
        CHECK(fabs(trial.record[c].residual[0] / reached[c] - 1) < 1e-9);
        CHECK(trial.result[c].reason == CGSOLVE_STAGNATED && trial.result[c].relative_residual < 1e-15);
        CHECK(trial.record[c].last.width == 4 && trial.record[c].last.restarts > 0);
    }
    column_trial_close(&trial);
}

TEST_ON_DEVICES(lock_step_settles_each_columns_own_boundary_rows) {
    SolveTrial one = solve_trial_open(amg_plane((AmgPlane){7, .fixed_boundary = true}));
    impose_boundary(&one, 7, (Boundary){BY_PENALTY, 1.2e30, 1});
    ColumnTrial trial = column_trial_open(one, 5);
    for (int c = 0; c < trial.count; c += 2)
        for (int i = 0; i < one.a.rows; i++)
            column_of(&trial, trial.b, c)[i] = (c + 1) * one.b[i];
    for (int i = 0; i < one.a.rows; i++) // the last to enter the group has no boundary values
        column_of(&trial, trial.b, 3)[i] *= one.b[i] < 1e20;
    const cgsolve_options options = plan(device, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    for (int c = 0; c < trial.count; c++) {
        column_trial_check_like_alone(&trial, c, 4);
        CHECK(trial.result[c].settled_rows == (c % 2 ? 0 : 2 * 7 - 1));
        CHECK(trial.result[c].rest_b_norm == trial.one.result.rest_b_norm);
    }
    column_trial_close(&trial);
}

static int cancel_at_five(const cgsolve_progress *progress, void *data) {
    CHECK(progress->column >= 0 && progress->column < ((ColumnTrial *)data)->count);
    return progress->iteration >= 5;
}

TEST_ON_DEVICES(lock_step_keeps_what_it_has_when_cancelled) {
    ColumnTrial trial = on_plane((AmgPlane){14, .fixed_boundary = true}, 7);
    cgsolve_options options = plan(device, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
    options.monitor = cancel_at_five;
    options.monitor_data = &trial;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    for (int c = 0; c < trial.count; c++) {
        const cgsolve_result *result = &trial.result[c];
        CHECK(result->reason == CGSOLVE_INTERRUPTED);
        CHECK(c < 4 ? result->iterations >= 5 && result->relative_residual < 0.5 : result->iterations == 0);
    }
    cgsolve_error error;
    options.monitor = NULL;
    CHECK_OK(cgsolve_solver_configure(trial.one.solver, &options, &error));
    CHECK(column_trial_alone(&trial, 6) == CGSOLVE_CONVERGED);
    column_trial_close(&trial);
}

static int cancel_at_once(const cgsolve_progress *progress, void *data) {
    (void)progress, (void)data;
    return 1;
}

TEST_ON_DEVICES(columns_stop_at_a_cancel_even_where_each_converges_within_a_poll) {
    ColumnTrial trial = on_plane((AmgPlane){4, .fixed_boundary = true}, 3);
    cgsolve_options options = plan(device, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_ILU);
    options.monitor = cancel_at_once;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 0, NULL);
    CHECK(trial.result[0].reason == CGSOLVE_CONVERGED);
    CHECK(trial.result[2].reason == CGSOLVE_INTERRUPTED && trial.result[2].iterations == 0);
    column_trial_close(&trial);
}

static int cancel_in_a_retry(const cgsolve_progress *progress, void *data) {
    (void)data;
    return progress->attempt > 1;
}

// CG gains much before it meets the one negative eigenvalue.
TEST_ON_DEVICES(lock_step_keeps_the_x_of_a_column_whose_retry_is_cancelled) {
    ColumnTrial trial = on_plane((AmgPlane){7, .fixed_boundary = true, .shift = -0.31}, 3);
    cgsolve_options options = plan(device, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_JACOBI);
    options.monitor = cancel_in_a_retry;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 4, NULL);
    CHECK(trial.record[0].first.reason == CGSOLVE_INDEFINITE);
    CHECK(trial.result[2].reason == CGSOLVE_INTERRUPTED && trial.result[2].iterations == 0);
    CHECK_THAT(trial.result[2].relative_residual < 0.9, "%g", trial.result[2].relative_residual);
    column_trial_close(&trial);
}

TEST_ON_DEVICES(columns_name_the_one_that_is_refused) {
    ColumnTrial trial = on_plane((AmgPlane){4, .fixed_boundary = true}, 5);
    const cgsolve_options options = plan(device, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
    cgsolve_columns columns = {sizeof columns, trial.count, trial.b, .x = trial.x};
    cgsolve_error error;
    column_trial_configure(&trial, &options);
    column_of(&trial, trial.b, 2)[6] = NAN;
    for (columns.width = 0; columns.width <= 4; columns.width += 4)
        CHECK_FAILS(cgsolve_solve_columns(trial.one.solver, &columns, &error), CGSOLVE_BAD_INPUT,
                    "column 3 of b: entry 7 of b is not finite");
    columns.width = 3;
    CHECK_FAILS(cgsolve_solve_columns(trial.one.solver, &columns, &error), CGSOLVE_BAD_ARGUMENT,
                "width is 3");
    columns = (cgsolve_columns){sizeof columns, .count = -1};
    CHECK_FAILS(cgsolve_solve_columns(trial.one.solver, &columns, &error), CGSOLVE_BAD_ARGUMENT,
                "count is -1");
    columns.count = 0;
    CHECK_OK(cgsolve_solve_columns(trial.one.solver, &columns, &error));
    column_of(&trial, trial.b, 2)[6] = 0;
    column_trial_solve(&trial, 4, NULL);
    column_trial_close(&trial);
}
