// Each method on complex systems, on each engine.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "solver/methods/method.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/solve_trial.h"

// A matrix that suits the method, with a size and phases from the seed. MINRES gets an indefinite one.
static Csr matrix_for(cgsolve_method method, uint64_t *seed) {
    const AmgPlane plane = {.size = 3 + (int32_t)(test_random(seed) % 3),
                            .fixed_boundary = true,
                            .shift = method == CGSOLVE_METHOD_MINRES ? -2.3 : 0.5 + test_uniform(seed),
                            .convection = method_of(method)->needs_symmetry ? 0 : test_uniform(seed)};
    return hard_with_phases(amg_plane(plane), method_of(method)->shape, 0.3 + 0.6 * test_uniform(seed));
}

TEST_ON_DEVICES(every_complex_method_matches_a_dense_solve) {
    const cgsolve_precond preconds[] = {CGSOLVE_PRECOND_JACOBI, CGSOLVE_PRECOND_NONE,
                                        CGSOLVE_PRECOND_BLOCK_JACOBI, CGSOLVE_PRECOND_ILU};
    uint64_t seed = 3;
    cgsolve_options options;
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++) {
        FOR_EACH_ENGINE (options) {
            for (int round = 0; round < (device->is_gpu ? 2 : 24); round++) {
                SolveTrial trial = solve_trial_open(matrix_for(method, &seed));
                options.method = method;
                options.precond = preconds[(2 * round + round / 2 + engine_index / 2 + engine_index) % 4];
                options.block_size = 2;
                options.restart = 6;
                options.tol = 1e-11;
                CHECK_THAT(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED &&
                               trial.result.attempts == 1,
                           "%s with %s, engine %d, round %d: %s", cgsolve_method_name(method),
                           cgsolve_precond_name(options.precond), engine_index, round,
                           cgsolve_reason_name(trial.result.reason));
                CHECK(trial.last.method == method && solve_trial_error(&trial) < 1e-8);
                solve_trial_close(&trial);
            }
        }
    }
}

// A wrong conjugate often converges all the same, through restarts. It can't end in the exact count.
TEST_ON_DEVICES(complex_methods_end_within_the_dimension_and_log_the_true_norm) {
    cgsolve_options options;
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++) {
        const Csr plane = amg_plane((AmgPlane){.size = 2, .fixed_boundary = true, .shift = -1.5});
        SolveTrial trial = solve_trial_open(hard_with_phases(plane, method_of(method)->shape, 1.2));
        FOR_EACH_ENGINE (options) {
            options.method = method;
            options.true_every = 1;
            CHECK_THAT(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED &&
                           trial.result.iterations <= 4 && !trial.last.restarts,
                       "%s, engine %d: %d iterations", cgsolve_method_name(method), engine_index,
                       (int)trial.result.iterations);
            for (int i = 1; i < trial.result.iterations; i++)
                CHECK(fabs(trial.history.residual[i] / trial.history.true_residual[i] - 1) < 1e-8);
        }
        solve_trial_close(&trial);
    }
}

TEST_ON_DEVICES(complex_bicgstab_takes_the_textbook_first_step) {
    enum { ROWS = 9 };
    SolveTrial trial = solve_trial_open(
        hard_with_phases(amg_plane((AmgPlane){.size = 3, .fixed_boundary = true}), SHAPE_ANY, 1));
    const Complex *b = (const Complex *)trial.b;
    Complex v[ROWS] = {0}, s[ROWS], t[ROWS] = {0}, rho = 0, shadow_v = 0, t_s = 0, t_t = 0;
    for (int k = 0; k < ROWS * ROWS; k++)
        v[k / ROWS] += scalar_at(&trial.a, k / ROWS, k % ROWS) * b[k % ROWS];
    for (int i = 0; i < ROWS; i++)
        rho += conjugate(b[i]) * b[i], shadow_v += conjugate(b[i]) * v[i];
    for (int i = 0; i < ROWS; i++)
        s[i] = b[i] - rho / shadow_v * v[i];
    for (int k = 0; k < ROWS * ROWS; k++)
        t[k / ROWS] += scalar_at(&trial.a, k / ROWS, k % ROWS) * s[k % ROWS];
    for (int i = 0; i < ROWS; i++)
        t_s += conjugate(t[i]) * s[i], t_t += conjugate(t[i]) * t[i];
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.method = CGSOLVE_METHOD_BICGSTAB;
        options.precond = CGSOLVE_PRECOND_NONE;
        options.max_iterations = 1;
        solve_trial_run(&trial, &options);
        for (int i = 0; i < ROWS; i++)
            CHECK(magnitude_of(((Complex *)trial.x)[i] - (rho / shadow_v * b[i] + t_s / t_t * s[i])) < 1e-13);
    }
    solve_trial_close(&trial);
}

// Several chunks, or more than a wave of blocks, and a last one that isn't full.
TEST_ON_DEVICES(complex_solves_repeat_to_the_bit) {
    const cgsolve_method methods[] = {CGSOLVE_METHOD_COCG, CGSOLVE_METHOD_GMRES};
    const int32_t size_of_wave = (int32_t)sqrt(1024.0 * device->gpu.multiprocessors);
    const AmgPlane plane = {
        .size = device->is_gpu ? size_of_wave + 1 : 131, .fixed_boundary = true, .shift = 8};
    SolveTrial trial = solve_trial_open(hard_with_phases(amg_plane(plane), SHAPE_SYMMETRIC, 1));
    const size_t size = (size_t)trial.a.rows * sizeof(Complex);
    double *first = malloc(size);
    cgsolve_options options;
    for (int i = 0; i < 4; i++) {
        engine_options(device, 0, &options);
        options.method = methods[i / 2];
        options.threads = 1 + 2 * (i % 2);
        options.restart = 12;
        options.tol = 1e-3;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.result.iterations <= 8);
        CHECK(i % 2 == 0 || memcmp(first, trial.x, size) == 0);
        memcpy(first, trial.x, size);
    }
    free(first);
    solve_trial_close(&trial);
}

// b'b = 0 though b isn't.
TEST_ON_DEVICES(a_vanishing_form_is_a_breakdown_that_auto_gets_past) {
    SolveTrial trial =
        solve_trial_open(hard_with_phases(hard_from_rows(2, (const double[]){1, 1, 1, 1}), SHAPE_ANY, 0));
    memcpy(trial.a.value, (const double[]){1, 0, 0, 0.5, 0, 0.5, 1, 0}, 4 * sizeof(Complex));
    memcpy(trial.b, (const double[]){1, 0, 0, 1}, 2 * sizeof(Complex));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.result.attempts > 1);
        options.method = CGSOLVE_METHOD_COCG;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_BREAKDOWN);
    }
    solve_trial_close(&trial);
}
