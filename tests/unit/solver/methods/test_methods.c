// Each method on each engine: right answers, repeatable bits, and a faithful record.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/solve_trial.h"

static Csr plane(int size, double shift, double convection) {
    return amg_plane(
        (AmgPlane){.size = size, .fixed_boundary = true, .shift = shift, .convection = convection});
}

static void check_against_dense(Device *device, cgsolve_method method, int restart, Csr a) {
    SolveTrial trial = solve_trial_open(a);
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        for (int variant = 0; variant < 3; variant++) {
            options.method = method;
            options.restart = restart;
            options.tol = 1e-11;
            options.precond = variant == 1 ? CGSOLVE_PRECOND_BLOCK_JACOBI : CGSOLVE_PRECOND_JACOBI;
            options.block_size = 2;
            options.precision = variant == 2 ? CGSOLVE_PRECISION_MIXED : CGSOLVE_PRECISION_DOUBLE;
            CHECK_THAT(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.result.attempts == 1,
                       "engine %d, variant %d: %s", engine_index, variant,
                       cgsolve_reason_name(trial.result.reason));
            CHECK(solve_trial_error(&trial) < 1e-8);
        }
    }
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(cg_matches_a_dense_solve) {
    check_against_dense(device, CGSOLVE_METHOD_CG, 0, plane(5, 0.5, 0));
}

TEST_ON_DEVICES(bicgstab_matches_a_dense_solve) {
    check_against_dense(device, CGSOLVE_METHOD_BICGSTAB, 0, plane(5, 0.5, 2));
}

TEST_ON_DEVICES(gmres_matches_a_dense_solve_across_restarts) {
    check_against_dense(device, CGSOLVE_METHOD_GMRES, 10, plane(5, 2, 2));
}

TEST_ON_DEVICES(fgmres_matches_a_dense_solve_across_restarts) {
    check_against_dense(device, CGSOLVE_METHOD_FGMRES, 10, plane(5, 2, 2));
}

// Iterations that are queued behind the end of a cycle must keep no direction.
TEST_ON_DEVICES(fgmres_restarts_with_a_preconditioner_that_is_not_fused) {
    SolveTrial trial = solve_trial_open(plane(5, 2, 2));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.method = CGSOLVE_METHOD_FGMRES;
        options.precond = CGSOLVE_PRECOND_BLOCK_JACOBI;
        options.block_size = options.restart = 5;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.last.restarts > 0);
    }
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(minres_matches_a_dense_solve_on_an_indefinite_matrix) {
    check_against_dense(device, CGSOLVE_METHOD_MINRES, 0, plane(4, -1.2, 0));
}

// Looking at the true residual every iteration shows that the recurrence is the plain 2-norm, and must leave
// the result as it was.
TEST_ON_DEVICES(history_is_the_true_norm_and_looking_changes_nothing) {
    SolveTrial trial = solve_trial_open(amg_in_mixed_units(plane(5, 1, 0)));
    double unwatched[25];
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        for (options.method = CGSOLVE_METHOD_CG; cgsolve_method_name(options.method); options.method++) {
            options.max_iterations = 7;
            options.restart = 5;
            options.true_every = 0;
            CHECK(solve_trial_run(&trial, &options) == CGSOLVE_MAX_ITERATIONS &&
                  trial.result.iterations == 7);
            memcpy(unwatched, trial.x, sizeof unwatched);
            CHECK(isnan(trial.history.true_residual[3]));
            options.true_every = 1;
            solve_trial_run(&trial, &options);
            for (int i = 0; i < 25; i++)
                CHECK(unwatched[i] == trial.x[i]);
            for (int i = 0; i <= 7; i++)
                CHECK_THAT(fabs(trial.history.residual[i] / trial.history.true_residual[i] - 1) < 1e-6,
                           "engine %d, method %d, iteration %d: %g against %g", engine_index, options.method,
                           i, trial.history.residual[i], trial.history.true_residual[i]);
        }
    }
    solve_trial_close(&trial);
}

// Large enough for several blocks and threads, with hub rows that cross tiles.
static void check_engines_agree(Device *device, cgsolve_method method, AmgPlane shape) {
    enum { ITERATIONS = 5 };
    SolveTrial trial = solve_trial_open(amg_plane(shape));
    const size_t size = (size_t)trial.a.rows * sizeof(double);
    double *first = malloc(size), expected[ITERATIONS + 1];
    CHECK(first);
    const Device host = {.is_gpu = false};
    cgsolve_options options;
    engine_options(&host, 0, &options);
    options.method = method;
    options.max_iterations = ITERATIONS;
    solve_trial_run(&trial, &options);
    memcpy(expected, trial.history.residual, sizeof expected);
    FOR_EACH_ENGINE (options) {
        options.method = method;
        options.max_iterations = ITERATIONS;
        options.threads = 1;
        solve_trial_run(&trial, &options);
        CHECK_THAT((trial.last.engine == CGSOLVE_ENGINE_RESIDENT) == (device->is_gpu && engine_index == 0),
                   "engine %d, %s", engine_index, cgsolve_method_name(method));
        for (int i = 0; i <= ITERATIONS; i++)
            CHECK(fabs(trial.history.residual[i] / expected[i] - 1) < 1e-9);
        memcpy(first, trial.x, size);
        options.threads = 3;
        solve_trial_run(&trial, &options);
        CHECK(memcmp(first, trial.x, size) == 0);
    }
    free(first);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(engines_agree_and_repeat_to_the_bit) {
    check_engines_agree(device, CGSOLVE_METHOD_CG, (AmgPlane){.size = device->is_gpu ? 76 : 130, .shift = 1});
    check_engines_agree(
        device, CGSOLVE_METHOD_BICGSTAB,
        (AmgPlane){.size = device->is_gpu ? 50 : 130, .shift = 1, .convection = 1, .hubs = 1});
}

// From one warp to all of them, with spare rows, and with hub rows that cover whole tiles.
TEST_ON_GPU(engines_agree_in_a_lone_block) {
    const int sizes[] = {4, 9, 21, 38};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        check_engines_agree(device, CGSOLVE_METHOD_CG, (AmgPlane){.size = sizes[i], .shift = 1});
        check_engines_agree(
            device, CGSOLVE_METHOD_BICGSTAB,
            (AmgPlane){.size = sizes[i] - (i == 3) * 6, .shift = 1, .convection = 1, .hubs = 1});
    }
}

TEST_ON_DEVICES(condition_estimate_matches_poisson) {
    enum { SIZE = 12 };
    SolveTrial trial = solve_trial_open(plane(SIZE, 0, 0));
    const double cosine = cos(acos(-1) / (SIZE + 1));
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.precond = CGSOLVE_PRECOND_NONE;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    cgsolve_spectrum spectrum = CGSOLVE_INIT(cgsolve_spectrum);
    CHECK(cgsolve_solver_spectrum(trial.solver, &spectrum));
    CHECK(fabs(spectrum.smallest / (4 - 4 * cosine) - 1) < 1e-3);
    CHECK(fabs(spectrum.condition / ((1 + cosine) / (1 - cosine)) - 1) < 1e-3);
    solve_trial_close(&trial);
}

// In single precision the rounding of x is a good part of the last residuals.
TEST_ON_DEVICES(condition_estimate_survives_replaced_residuals) {
    enum { SIZE = 30 };
    SolveTrial trial = solve_trial_open(plane(SIZE, 0, 0));
    const double cosine = cos(acos(-1) / (SIZE + 1));
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.method = CGSOLVE_METHOD_CG;
    for (int single = 0; single < 2; single++) {
        options.precision = single ? CGSOLVE_PRECISION_SINGLE : CGSOLVE_PRECISION_MIXED;
        options.tol = single ? 4e-6 : 1e-10;
        solve_trial_run(&trial, &options);
        cgsolve_spectrum spectrum = CGSOLVE_INIT(cgsolve_spectrum);
        CHECK(trial.last.restarts > 1 && cgsolve_solver_spectrum(trial.solver, &spectrum));
        CHECK_THAT(fabs(spectrum.condition * (1 - cosine) / (1 + cosine) - 1) < 0.02, "%g",
                   spectrum.condition);
    }
    solve_trial_close(&trial);
}

// One eigenvalue lies far below the rest, and each replacement of the residual brings a little of it back.
TEST_ON_DEVICES(mixed_cg_takes_about_as_many_iterations_as_double) {
    SolveTrial trial = solve_trial_open(amg_generated("box3d:8"));
    cgsolve_options options;
    engine_options(device, 0, &options);
    solve_trial_run(&trial, &options);
    const int64_t in_double = trial.result.iterations;
    FOR_EACH_ENGINE (options) {
        options.precision = CGSOLVE_PRECISION_MIXED;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.result.attempts == 1);
        CHECK_THAT(trial.result.iterations <= in_double + in_double / 8, "engine %d: %d against %d",
                   engine_index, (int)trial.result.iterations, (int)in_double);
    }
    engine_options(device, 0, &options);
    options.precision = CGSOLVE_PRECISION_MIXED;
    solve_trial_run(&trial, &options);
    const double unwatched = trial.result.residual;
    options.true_every = 4; // the peak must outlast a pause
    solve_trial_run(&trial, &options);
    CHECK(trial.result.residual == unwatched);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(profile_counts_every_product_and_changes_nothing) {
    SolveTrial trial = solve_trial_open(plane(5, 1, 0));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
        solve_trial_run(&trial, &options);
        CHECK(!cgsolve_solver_profile(trial.solver, &profile));
        const double unprofiled = trial.result.residual;
        options.profile = 1;
        solve_trial_run(&trial, &options);
        CHECK(cgsolve_solver_profile(trial.solver, &profile) && trial.result.residual == unprofiled);
        CHECK_THAT(profile.calls[CGSOLVE_PART_SPMV] == trial.result.iterations + 1, "engine %d: %d products",
                   engine_index, (int)profile.calls[CGSOLVE_PART_SPMV]);
        CHECK(profile.seconds[CGSOLVE_PART_SPMV] > 0 && profile.overhead_seconds > 0);
    }
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(new_values_reach_every_engine) {
    SolveTrial trial = solve_trial_open(plane(4, 1, 0));
    const Csr other = amg_in_mixed_units(plane(4, 3, 0));
    double first[5 * 16];
    const size_t size = (size_t)other.nnz * sizeof(double);
    memcpy(first, trial.a.value, size);
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        for (int mixed = 0; mixed < 2; mixed++) {
            options.precision = mixed ? CGSOLVE_PRECISION_MIXED : CGSOLVE_PRECISION_DOUBLE;
            memcpy(trial.a.value, first, size);
            solve_trial_run(&trial, &options);
            for (int round = 0; round < 2; round++) {
                for (int64_t k = 0; k < other.nnz; k++)
                    trial.a.value[k] = other.value[k] * (round ? 1e60 : 1);
                CHECK(!cgsolve_solver_set_values(trial.solver, trial.a.value, CGSOLVE_HOST, NULL));
                CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && trial.result.attempts == 1);
            }
        }
    }
    Csr spent = other;
    csr_free(&spent);
    solve_trial_close(&trial);
}

// With so strong a diagonal there is nothing to coarsen, and multigrid is Jacobi.
TEST_ON_DEVICES(new_values_reach_a_multigrid_that_is_only_jacobi) {
    SolveTrial trial = solve_trial_open(plane(15, 100, 0));
    const Csr *a = &trial.a;
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.precond = CGSOLVE_PRECOND_AMG;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    uint64_t seed = 3;
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            a->value[k] *= a->column[k] == row ? pow(10, 2 * test_uniform(&seed)) : 1;
    CHECK(!cgsolve_solver_set_values(trial.solver, a->value, CGSOLVE_HOST, NULL));
    CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED);
    const int64_t after_new_values = trial.result.iterations;
    solve_trial_run(&trial, &options);
    CHECK_THAT(after_new_values == trial.result.iterations, "%d against %d afresh", (int)after_new_values,
               (int)trial.result.iterations);
    solve_trial_close(&trial);
}

TEST_ON_CPU(the_profile_says_when_a_multigrid_is_fused_as_jacobi) {
    for (int shift = 0; shift <= 100; shift += 100) {
        SolveTrial trial = solve_trial_open(plane(15, shift, 0));
        cgsolve_options options;
        engine_options(device, 0, &options);
        options.precond = CGSOLVE_PRECOND_AMG;
        options.profile = 1;
        cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
        CHECK(cgsolve_solver_profile(trial.solver, &profile));
        CHECK((strstr(profile.fusion, "includes the preconditioner") != NULL) == (shift > 0));
        solve_trial_close(&trial);
    }
}
