// Systems on which solvers go wrong: each ends with the right reason and an honest x.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/solve_trial.h"

static Csr grid(double shift) {
    return amg_plane((AmgPlane){.size = 4, .fixed_boundary = true, .shift = shift});
}

static void scale_b(SolveTrial *trial, double factor) {
    for (int i = 0; i < trial->a.rows; i++)
        trial->b[i] *= factor;
}

// Closes the trial.
static void expect(Device *device, SolveTrial trial, cgsolve_method method, cgsolve_precond precond,
                   cgsolve_reason reason) {
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.method = method;
        options.precond = precond;
        CHECK_THAT(solve_trial_run(&trial, &options) == reason, "engine %d, %s: %s", engine_index,
                   cgsolve_method_name(method), cgsolve_reason_name(trial.result.reason));
        CHECK(trial.result.relative_residual <= 1);
        CHECK(reason == CGSOLVE_CONVERGED || trial.result.advice[0]);
    }
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(no_threshold_is_absolute) {
    const double scales[][2] = {{1, 1e-170}, {1, 1e170}, {1e-170, 1}, {1e170, 1e170}, {-1, 0}};
    for (int i = 0; i < 5; i++) {
        SolveTrial trial = solve_trial_open(amg_times(scales[i][0], grid(1)));
        scale_b(&trial, scales[i][1]);
        expect(device, trial, CGSOLVE_METHOD_CG + (i + 3) % 4, CGSOLVE_PRECOND_NONE, CGSOLVE_CONVERGED);
    }
}

TEST_ON_DEVICES(cg_takes_negative_definite_and_consistent_singular_systems) {
    expect(device, solve_trial_open(amg_times(-1, grid(0))), CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI,
           CGSOLVE_CONVERGED);
    SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){.size = 4}));
    for (int i = 0; i < 8; i++)
        trial.b[8 + i] = -trial.b[i];
    expect(device, trial, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI, CGSOLVE_CONVERGED);
}

TEST_ON_DEVICES(cg_names_an_indefinite_matrix) {
    expect(device, solve_trial_open(grid(-1.2)), CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI,
           CGSOLVE_INDEFINITE);
}

TEST_ON_DEVICES(an_exact_first_step_is_kept) {
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++)
        expect(device, solve_trial_open(hard_from_rows(2, (const double[]){2, 0, 0, 8})), method,
               CGSOLVE_PRECOND_JACOBI, CGSOLVE_CONVERGED);
}

TEST_ON_DEVICES(bicgstab_takes_a_new_shadow_after_a_breakdown) {
    SolveTrial trial = solve_trial_open(hard_from_rows(3, (const double[]){0, 1, 0, 2, 3, 1, 1, 0, 4}));
    memcpy(trial.b, (const double[]){1, 0, 0}, 3 * sizeof(double)); // b . A b = 0
    expect(device, trial, CGSOLVE_METHOD_BICGSTAB, CGSOLVE_PRECOND_NONE, CGSOLVE_CONVERGED);
}

TEST_ON_DEVICES(a_skew_matrix_stops_bicgstab_but_not_gmres) {
    const double skew[] = {0, 1, 0, 0, -1, 0, 2, 0, 0, -2, 0, 4, 0, 0, -4, 0};
    SolveTrial trial = solve_trial_open(hard_from_rows(4, skew));
    memcpy(trial.b, (const double[]){1, 0, 0, 0}, 4 * sizeof(double));
    expect(device, trial, CGSOLVE_METHOD_BICGSTAB, CGSOLVE_PRECOND_NONE, CGSOLVE_BREAKDOWN);
    expect(device, solve_trial_open(hard_from_rows(4, skew)), CGSOLVE_METHOD_GMRES, CGSOLVE_PRECOND_NONE,
           CGSOLVE_CONVERGED);
}

TEST_ON_DEVICES(a_tolerance_out_of_reach_stagnates) {
    SolveTrial trial = solve_trial_open(grid(0.1));
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-19;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_STAGNATED && trial.result.relative_residual < 1e-14);
    options.tol = 1e-10;
    options.precision = CGSOLVE_PRECISION_SINGLE;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_STAGNATED && trial.result.relative_residual < 1e-5);
    for (int i = 0; i < trial.a.rows; i++)
        CHECK((float)trial.x[i] == trial.x[i]);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(mixed_precision_falls_back_to_double) {
    const double close = 1 - 0x1p-30; // rounds to 1 in single, where the matrix is singular
    SolveTrial trial = solve_trial_open(hard_from_rows(2, (const double[]){1, close, close, 1}));
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_CG;
    options.precision = CGSOLVE_PRECISION_MIXED;
    options.tol = 1e-6;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    CHECK(trial.result.attempts == 2 && trial.last.precision == CGSOLVE_PRECISION_DOUBLE);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(a_tolerance_of_zero_runs_every_iteration) {
    SolveTrial trial = solve_trial_open(grid(30.1));
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 0;
    for (options.max_iterations = 0; options.max_iterations < 100; options.max_iterations += 90) {
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_MAX_ITERATIONS);
        CHECK(trial.result.iterations == options.max_iterations);
        CHECK(strstr(trial.result.advice, "--tol") && !strstr(trial.result.advice, "--maxiter"));
    }
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(a_solution_as_first_guess_takes_no_iterations) {
    SolveTrial trial = solve_trial_open(grid(1));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        solve_trial_run(&trial, &options);
        CHECK(solve_trial_again(&trial, trial.x) == CGSOLVE_CONVERGED && trial.result.iterations == 0);
    }
    solve_trial_close(&trial);
}

static double lowest_residual(const SolveTrial *trial) {
    double lowest = INFINITY;
    for (int64_t i = 0; i < trial->history.count; i++)
        lowest = fmin(lowest, trial->history.residual[i]);
    return lowest;
}

// The first step settles the first row. The second chases the tiny eigenvalue, and overshoots in the third
// row.
TEST_ON_DEVICES(a_failure_returns_the_best_x_and_not_the_last) {
    SolveTrial trial = solve_trial_open(hard_from_rows(3, (const double[]){1, 0, 0, 0, 1e-10, 0, 0, 0, 2}));
    memcpy(trial.b, (const double[]){1, 1e-2, 1e-4}, 3 * sizeof(double));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.method = CGSOLVE_METHOD_CG;
        options.precond = CGSOLVE_PRECOND_NONE;
        options.max_iterations = 2;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_MAX_ITERATIONS);
        CHECK(trial.history.residual[2] > 10 * lowest_residual(&trial));
        CHECK(trial.result.residual <= 1.001 * lowest_residual(&trial));
    }
    solve_trial_close(&trial);
}

// The residual dips, climbs to a peak, and is replaced on its way down, while still above the dip.
TEST_ON_DEVICES(mixed_precision_keeps_the_best_x_while_it_goes_on_from_a_worse) {
    enum { N = 12 };
    double entries[N * N] = {1e-7};
    for (int i = 1; i < N; i++)
        entries[i * N + i] = 1 + i / (double)N;
    SolveTrial trial = solve_trial_open(hard_from_rows(N, entries));
    for (int i = 0; i < N; i++)
        trial.b[i] = i ? 1 : 0.2;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_CG;
    options.precond = CGSOLVE_PRECOND_NONE;
    options.precision = CGSOLVE_PRECISION_MIXED;
    int replaced_above_the_dip = 0;
    for (options.max_iterations = 1; options.max_iterations < 14; options.max_iterations++) {
        solve_trial_run(&trial, &options);
        const double lowest = lowest_residual(&trial);
        CHECK_THAT(trial.result.residual <= 2.1 * lowest, "%g against %g", trial.result.residual, lowest);
        const int64_t before = trial.history.count - 2;
        replaced_above_the_dip +=
            trial.history.restarted[before] && trial.history.residual[before] > 4 * lowest;
    }
    CHECK(replaced_above_the_dip);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(a_guess_of_infinite_relative_residual_gives_way_to_zero) {
    SolveTrial trial = solve_trial_open(grid(1));
    double huge[16];
    for (int i = 0; i < 16; i++)
        huge[i] = i % 2 ? 1e308 : -1e308;
    cgsolve_options options;
    engine_options(device, 0, &options);
    solve_trial_run(&trial, &options);
    CHECK(solve_trial_again(&trial, huge) == CGSOLVE_CONVERGED && trial.result.attempts == 1);
    scale_b(&trial, 0);
    CHECK(solve_trial_again(&trial, trial.x) == CGSOLVE_CONVERGED && trial.result.iterations == 0);
    for (int i = 0; i < 16; i++)
        CHECK(trial.x[i] == 0);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(single_precision_reports_the_residual_of_the_guess_it_returns) {
    SolveTrial trial = solve_trial_open(hard_from_rows(1, (const double[]){3}));
    trial.b[0] = 1;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.precision = CGSOLVE_PRECISION_SINGLE;
    options.tol = 1e-12;
    solve_trial_run(&trial, &options);
    CHECK(solve_trial_again(&trial, (const double[]){1.0 / 3}) == CGSOLVE_STAGNATED);
    CHECK(trial.x[0] == (float)(1.0 / 3));
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(a_goal_that_underflows_is_no_tolerance_of_zero) {
    SolveTrial trial = solve_trial_open(grid(1));
    scale_b(&trial, 1e-320);
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.max_iterations = 2000;
    const cgsolve_sparse view = public_view(&trial.a);
    trial.result.size = sizeof trial.result;
    CHECK(!cgsolve_solver_create(&view, &options, &trial.solver, NULL));
    CHECK(!cgsolve_solve(trial.solver, trial.b, NULL, trial.x, CGSOLVE_HOST, &trial.result, NULL));
    CHECK(trial.result.reason == CGSOLVE_STAGNATED);
    solve_trial_close(&trial);
}

static void check_refused(const SolveTrial *trial, const double *x0, const char *words) {
    cgsolve_error error;
    CHECK(cgsolve_solve(trial->solver, trial->b, x0, trial->x, CGSOLVE_HOST, NULL, &error) ==
          CGSOLVE_BAD_INPUT);
    CHECK_THAT(strstr(error.message, words), "%s", error.message);
}

TEST_ON_DEVICES(unsolvable_input_is_refused_by_name) {
    SolveTrial trial = solve_trial_open(hard_from_rows(3, (const double[]){2, 0, 1, 0, 0, 0, 1, 0, 3}));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        memcpy(trial.b, (const double[]){1, 0, 1}, 3 * sizeof(double));
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
        CHECK(strstr(cgsolve_solver_warning(trial.solver, 0), "row 2"));
        check_refused(&trial, (const double[]){0, NAN, 0}, "entry 2 of x0");
        trial.b[2] = INFINITY;
        check_refused(&trial, NULL, "entry 3 of b");
        trial.b[1] = 1;
        check_refused(&trial, NULL, "row 2 of the matrix is empty");
    }
    solve_trial_close(&trial);
}

// Any residual would meet a goal of tol times infinity.
TEST_ON_DEVICES(a_b_whose_norm_overflows_is_refused_whatever_the_guess) {
    SolveTrial trial = solve_trial_open(hard_from_rows(2, (const double[]){4, 0, 0, 4}));
    cgsolve_options options;
    engine_options(device, 0, &options);
    solve_trial_run(&trial, &options);
    trial.b[0] = trial.b[1] = 1.6e308;
    check_refused(&trial, NULL, "norm of b");
    check_refused(&trial, (const double[]){2e307, 2e307}, "norm of b");
    solve_trial_close(&trial);
}
