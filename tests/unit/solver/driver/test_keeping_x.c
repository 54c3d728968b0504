// Solves that can't finish keep the best x, and don't pay twice for their set-up.
#include <math.h>
#include <string.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/solve_trial.h"

// With rows that sum to 0, the mean of b is the part that no x fits.
static double least_residual(const SolveTrial *trial) {
    double sum = 0;
    for (int32_t i = 0; i < trial->a.rows; i++)
        sum += trial->b[i];
    return fabs(sum) / sqrt(trial->a.rows);
}

static void check_least_squares(int32_t size, double mean, const cgsolve_options *options) {
    SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){.size = size}));
    const double shift = mean - least_residual(&trial) / size;
    for (int32_t i = 0; i < trial.a.rows; i++)
        trial.b[i] += shift;
    const double least = least_residual(&trial);
    CHECK(solve_trial_run(&trial, options) != CGSOLVE_CONVERGED);
    CHECK_THAT(trial.result.residual < 1.05 * least &&
                   trial.result.iterations < 15 * size + 2 * trial.a.rows &&
                   strstr(trial.result.advice, "least-squares"),
               "size %d, mean %g: %g of the least after %d iterations; %s", size, mean,
               trial.result.residual / least, (int)trial.result.iterations, trial.result.advice);
    for (int64_t i = 0; i < trial.history.count && options->precond == CGSOLVE_PRECOND_NONE; i++)
        CHECK_THAT(trial.history.residual[i] > 0.99 * least, "size %d, mean %g: %g of the least at %d", size,
                   mean, trial.history.residual[i] / least, (int)i);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(minres_stops_near_a_least_squares_solution) {
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.method = CGSOLVE_METHOD_MINRES;
        check_least_squares(12, 0.01, &options);
        options.precond = CGSOLVE_PRECOND_NONE;
        for (int32_t size = 2; size <= 40 && !device->is_gpu; size += 1 + size / 2)
            for (int digits = 0; digits <= 6; digits += 2)
                check_least_squares(size, pow(10, -digits), &options);
    }
}

TEST_ON_CPU(minres_goes_on_through_a_matrix_that_is_only_nearly_singular) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_MINRES;
    options.tol = 1e-4;
    for (int digits = 5; digits <= 10; digits++) {
        SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){.size = 20, .shift = pow(10, -digits)}));
        CHECK_THAT(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED, "a shift of 1e-%d: %g", digits,
                   trial.result.relative_residual);
        solve_trial_close(&trial);
    }
}

static int cancel_while(const char *step, double done, void *cancels) {
    CHECK(step[0] && done >= 0 && done <= 1);
    return *(bool *)cancels;
}

TEST_ON_DEVICES(a_cancelled_set_up_gives_the_first_guess_and_leaves_the_solver_usable) {
    cgsolve_options options;
    bool cancels = true;
    engine_options(device, 0, &options);
    options.precond = CGSOLVE_PRECOND_AMG;
    options.setup_monitor = cancel_while;
    options.monitor_data = &cancels;
    SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){.size = 16, .fixed_boundary = true}));
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_INTERRUPTED && trial.result.relative_residual == 1);
    CHECK(solve_trial_again(&trial, trial.b) == CGSOLVE_INTERRUPTED && trial.result.iterations == 0);
    CHECK(trial.x[5] == trial.b[5] && !solve_trial_set_values(&trial, NULL));
    cancels = false;
    CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.last.precond == CGSOLVE_PRECOND_AMG);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(failing_solves_share_one_factorisation) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-18;
    for (options.precond = CGSOLVE_PRECOND_AUTO; options.precond <= CGSOLVE_PRECOND_ILU;
         options.precond += CGSOLVE_PRECOND_ILU) {
        SolveTrial trial = solve_trial_open(hard_random(60, 3, 1));
        CHECK(solve_trial_run(&trial, &options) != CGSOLVE_CONVERGED &&
              trial.last.precond == CGSOLVE_PRECOND_ILU);
        CHECK(fabs(trial.result.new_setup_seconds - trial.result.setup_seconds) < 1e-12);
        solve_trial_again(&trial, NULL);
        cgsolve_attempt first = CGSOLVE_INIT(cgsolve_attempt);
        CHECK(cgsolve_solver_attempt(trial.solver, 0, &first) && trial.last.precond == CGSOLVE_PRECOND_ILU);
        CHECK(trial.result.new_setup_seconds ==
              (first.precond == CGSOLVE_PRECOND_ILU ? 0 : first.setup_seconds));
        solve_trial_close(&trial);
    }
}
