// New values must fare as they would in a new solver.
#include <math.h>
#include <string.h>

#include "matrices/search.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/boundary_systems.h"

// After two sets of values, so that the next takes the quick check.
static SolveTrial used_solver(int32_t size, const cgsolve_options *options) {
    SolveTrial trial =
        solve_trial_open(amg_plane((AmgPlane){.size = size, .fixed_boundary = true, .shift = 1}));
    CHECK(solve_trial_run(&trial, options) == CGSOLVE_CONVERGED);
    CHECK(!solve_trial_set_values(&trial, NULL) && !solve_trial_set_values(&trial, NULL));
    return trial;
}

static void check_as_new(SolveTrial *trial, const cgsolve_options *options) {
    cgsolve_error error;
    CHECK_THAT(!solve_trial_set_values(trial, &error), "%s", error.message);
    CHECK(solve_trial_again(trial, NULL) == CGSOLVE_CONVERGED);
    SolveTrial fresh = *trial;
    fresh.solver = NULL;
    solve_trial_run(&fresh, options);
    CHECK_THAT(fresh.result.iterations == trial->result.iterations &&
                   fresh.last.method == trial->last.method && fresh.result.residual == trial->result.residual,
               "%d iterations, and %d in a new solver", (int)trial->result.iterations,
               (int)fresh.result.iterations);
    cgsolve_solver_destroy(fresh.solver);
}

static void scale_upper_triangle(const Csr *a, double factor) {
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t k = entries_from(a, i, i + 1); k < a->row_start[i + 1]; k++)
            a->value[k] *= factor;
}

TEST_ON_DEVICES(new_values_that_lose_and_regain_symmetry_change_the_method_at_once) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    SolveTrial trial = used_solver(device->is_gpu ? 10 : 100, &options);
    scale_upper_triangle(&trial.a, 0.25);
    check_as_new(&trial, &options);
    CHECK(trial.last.method == CGSOLVE_METHOD_BICGSTAB);
    scale_upper_triangle(&trial.a, 4);
    check_as_new(&trial, &options);
    CHECK(trial.last.method == CGSOLVE_METHOD_CG);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(new_values_that_cg_cannot_take_are_refused) {
    cgsolve_options options;
    cgsolve_error error;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_CG;
    SolveTrial trial = used_solver(6, &options);
    trial.a.value[1] *= 2;
    CHECK(solve_trial_set_values(&trial, &error) == CGSOLVE_BAD_INPUT &&
          strstr(error.message, "A(1,2) = -2"));
    CHECK(cgsolve_solve(trial.solver, trial.b, NULL, trial.x, CGSOLVE_HOST, NULL, NULL) == CGSOLVE_BAD_INPUT);
    trial.a.value[1] /= 2;
    check_as_new(&trial, &options);
    solve_trial_close(&trial);
}

TEST_ON_CPU(one_unequal_pair_that_the_sample_misses_is_found_at_the_first_review) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    SolveTrial trial = used_solver(200, &options);
    for (int64_t row = 20100; row < 20104; row++) {
        double *entry = &trial.a.value[find_entry(&trial.a, row, row + 1)];
        *entry = 1000;
        CHECK(!solve_trial_set_values(&trial, NULL));
        CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.result.iterations < 1500);
        *entry = -1;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED &&
              !solve_trial_set_values(&trial, NULL));
    }
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(a_row_that_becomes_zero_is_refused_and_its_warning_ends_with_it) {
    cgsolve_options options;
    cgsolve_error error;
    engine_options(device, 0, &options);
    SolveTrial trial = used_solver(6, &options);
    trial.a.value[0] = 0;
    CHECK(!solve_trial_set_values(&trial, NULL) && solve_trial_warns(&trial, "zero in row 1"));
    trial.a.value[1] = trial.a.value[2] = 0;
    CHECK(!solve_trial_set_values(&trial, NULL));
    CHECK(cgsolve_solve(trial.solver, trial.b, NULL, trial.x, CGSOLVE_HOST, NULL, &error) ==
          CGSOLVE_BAD_INPUT);
    CHECK(strstr(error.message, "row 1 of the matrix is empty"));
    memcpy(trial.a.value, (double[]){5, -1, -1}, 3 * sizeof(double));
    check_as_new(&trial, &options);
    CHECK(!cgsolve_solver_warning(trial.solver, 0));
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(new_values_may_bring_a_penalty_and_rescale_it) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    SolveTrial trial = used_solver(8, &options);
    impose_boundary(&trial, 8, (Boundary){BY_PENALTY, 1e30, 1});
    check_as_new(&trial, &options);
    amg_times(3, trial.a);
    check_as_new(&trial, &options);
    CHECK(trial.result.settled_rows == 15 && solve_trial_error(&trial) < 1e-6);
    solve_trial_close(&trial);
}

// The kept smoother is far too strong for the larger values, and makes the cycle indefinite.
TEST_ON_DEVICES(a_kept_preconditioner_that_fails_is_built_anew) {
    SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){20, .fixed_boundary = true}));
    cgsolve_options options;
    cgsolve_error error;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_CG;
    options.precond = CGSOLVE_PRECOND_AMG;
    options.keep_precond = 1;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    trial.a = amg_times(3, trial.a);
    CHECK(solve_trial_set_values(&trial, &error) == CGSOLVE_OK);
    CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.result.attempts == 2);
    solve_trial_close(&trial);
}
