// The columns of a small system, each in a block or a thread of its own.
#include <math.h>
#include <string.h>

#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/solver/api/api_system.h"
#include "tests/unit/solver/driver/columns/column_trial.h"

static cgsolve_options with_jacobi(const Device *device) {
    cgsolve_options options = api_options(device);
    options.precond = CGSOLVE_PRECOND_JACOBI;
    return options;
}

static double condition_of(const cgsolve_solver *solver) {
    cgsolve_spectrum spectrum = CGSOLVE_INIT(cgsolve_spectrum);
    CHECK(cgsolve_solver_spectrum(solver, &spectrum));
    return spectrum.largest * spectrum.condition;
}

TEST_ON_DEVICES(side_by_side_records_each_column_as_a_solve_would) {
    for (int kind = 0; kind < 3; kind++) {
        const Csr a =
            amg_times(1e5, amg_plane((AmgPlane){7, .fixed_boundary = true, .convection = kind == 2}));
        ColumnTrial trial = column_trial_open(solve_trial_open(a), 9);
        cgsolve_options options = with_jacobi(device);
        options.precond = kind == 1 ? CGSOLVE_PRECOND_NONE : options.precond;
        scale_column(&trial, 1, 1e290);
        scale_column(&trial, 2, 0);
        scale_column(&trial, 3, 1e-290);
        column_trial_configure(&trial, &options);
        column_trial_solve(&trial, 0, NULL);
        const double of_last = kind < 2 ? condition_of(trial.one.solver) : 0;
        for (int c = 0; c < trial.count; c++) {
            column_trial_check_like_alone(&trial, c, trial.count);
            CHECK(trial.record[c].last.engine == trial.one.last.engine);
        }
        CHECK(kind == 2 || fabs(of_last / condition_of(trial.one.solver) - 1) < 1e-3);
        column_trial_close(&trial);
    }
}

TEST_ON_DEVICES(side_by_side_leaves_a_column_with_no_solution_to_a_solve) {
    enum { ROWS = 25, HOPELESS = 2 };
    ColumnTrial trial = column_trial_open(solve_trial_open(amg_plane((AmgPlane){.size = 5})), 6);
    const cgsolve_options options = with_jacobi(device);
    for (int c = 0; c < trial.count; c++)
        if (c != HOPELESS)
            subtract_mean(&trial, c);
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 0, NULL);
    for (int c = 0; c < trial.count; c++)
        CHECK(c == HOPELESS ||
              (trial.result[c].reason == CGSOLVE_CONVERGED && trial.record[c].last.width == 6));
    CHECK(trial.record[HOPELESS].last.width == 1 &&
          strstr(trial.result[HOPELESS].advice, "there is no solution"));

    // In place, the failed column's b must survive the others' x.
    cgsolve_error error;
    const cgsolve_columns in_place = {sizeof in_place, trial.count, trial.b, .x = trial.b};
    column_trial_configure(&trial, &options);
    CHECK_OK(cgsolve_solve_columns(trial.one.solver, &in_place, &error));
    for (int i = 0; i < trial.count * ROWS; i++)
        CHECK(trial.b[i] == trial.x[i]);
    column_trial_close(&trial);
}

TEST_ON_DEVICES(side_by_side_follows_limits_guesses_and_new_values) {
    ColumnTrial trial =
        column_trial_open(solve_trial_open(amg_plane((AmgPlane){7, .fixed_boundary = true})), 3);
    cgsolve_options options = with_jacobi(device);
    cgsolve_error error;
    options.max_iterations = 6;
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 0, NULL);
    const cgsolve_result cut = trial.result[1];
    CHECK(cut.reason == CGSOLVE_MAX_ITERATIONS && cut.iterations == 6 && trial.record[1].last.width == 3);
    options.max_iterations = -1;
    CHECK_OK(cgsolve_solver_configure(trial.one.solver, &options, &error));
    column_trial_solve(&trial, 0, trial.x);
    CHECK(trial.result[1].reason == CGSOLVE_CONVERGED &&
          fabs(trial.record[1].residual[0] / cut.residual - 1) < 1e-9);

    trial.one.a = amg_times(-3, trial.one.a);
    CHECK_OK(solve_trial_set_values(&trial.one, &error));
    column_trial_solve(&trial, 0, NULL);
    column_trial_check_like_alone(&trial, 2, 3);

    column_of(&trial, trial.x, 1)[4] = INFINITY;
    const cgsolve_columns columns = {sizeof columns, trial.count, trial.b, trial.x, .x = trial.x};
    CHECK_FAILS(cgsolve_solve_columns(trial.one.solver, &columns, &error), CGSOLVE_BAD_INPUT,
                "column 2 of b: entry 5 of x0 is not finite");
    column_trial_close(&trial);
}

// Only the second column leaves the small rows to a tolerance that the large ones set.
TEST_ON_DEVICES(side_by_side_warns_where_large_rows_hide_a_columns_residual) {
    enum { ROWS = 49 };
    Csr a = amg_plane((AmgPlane){7, .copies = 2, .fixed_boundary = true});
    for (int64_t k = 0; k < a.row_start[ROWS]; k++)
        a.value[k] *= 1e12;
    ColumnTrial trial = column_trial_open(solve_trial_open(a), 2);
    for (int i = 0; i < ROWS; i++) {
        const int across = i % 7 + 1, up = i / 7 + 1;
        column_of(&trial, trial.b, 1)[i] = 1e12 * sin(M_PI * across / 8) * sin(M_PI * up / 8);
    }
    const cgsolve_options options = with_jacobi(device);
    column_trial_configure(&trial, &options);
    column_trial_solve(&trial, 0, NULL);
    CHECK(trial.record[1].last.width == 2 && !trial.record[0].warns && trial.record[1].warns);
    column_trial_close(&trial);
}

TEST_ON_CPU(side_by_side_gives_the_same_bits_on_any_threads) {
    enum { SIZE = 40, ROWS = SIZE * SIZE, HOPELESS = 8 };
    ColumnTrial trial =
        column_trial_open(solve_trial_open(amg_plane((AmgPlane){.size = SIZE})), MOST_TRIAL_COLUMNS);
    static double first[MOST_TRIAL_COLUMNS * ROWS];
    for (int c = HOPELESS; c < trial.count; c++)
        subtract_mean(&trial, c);
    cgsolve_options options = with_jacobi(device);
    options.method = CGSOLVE_METHOD_CG;
    for (options.threads = 1; options.threads <= 3; options.threads += 2) {
        column_trial_configure(&trial, &options);
        column_trial_solve(&trial, 0, NULL);
        for (int i = 0; i < MOST_TRIAL_COLUMNS * ROWS; i++) {
            CHECK(options.threads == 1 || first[i] == trial.x[i]);
            first[i] = trial.x[i];
        }
    }
    column_trial_close(&trial);
}
