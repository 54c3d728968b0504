// Systems whose large rows would let the small ones pass unsolved.
#include <math.h>
#include <string.h>

#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/boundary_systems.h"

enum { SIZE = 14, BOUNDARY_ROWS = 2 * SIZE - 1 };

static SolveTrial bounded(Boundary boundary) {
    SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){.size = SIZE, .fixed_boundary = true}));
    impose_boundary(&trial, SIZE, boundary);
    return trial;
}

static void check_solved(SolveTrial *trial, const cgsolve_options *options, Boundary boundary) {
    const cgsolve_reason reason = solve_trial_run(trial, options);
    const double error = solve_trial_error(trial);
    CHECK_THAT(reason == CGSOLVE_CONVERGED && error < 1e-6 && trial->result.settled_rows == BOUNDARY_ROWS &&
                   trial->result.rest_relative_residual <= options->tol && trial->result.attempts == 1,
               "way %d at %g and %g, %s with %s: %s, %d rows settled, an error of %g", boundary.how,
               boundary.weight, boundary.unit, cgsolve_method_name(options->method),
               cgsolve_precond_name(options->precond), cgsolve_reason_name(reason),
               (int)trial->result.settled_rows, error);
}

static const Boundary BOUNDARIES[] = {
    {BY_PENALTY, 1e30, 1},     {BY_ROW, 1, 1e-12}, {BY_MASS_PENALTY, 1e20, 1},    {BY_PENALTY, 1e6, 1},
    {BY_MASS_PENALTY, 1e9, 1}, {BY_ROW, 1, -1e-5}, {BY_ROW_AND_COLUMN, 1, 1e-12}, {BY_ROW, 1e150, 1e100}};

TEST_ON_CPU(the_rows_beside_a_dominant_boundary_are_solved_by_every_method) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    for (size_t k = 0; k < sizeof BOUNDARIES / sizeof *BOUNDARIES; k++) {
        SolveTrial trial = bounded(BOUNDARIES[k]);
        for (options.method = 0; cgsolve_method_name(options.method); options.method++)
            for (options.precond = 0; options.precond <= CGSOLVE_PRECOND_AMG; options.precond++)
                if (options.precond != CGSOLVE_PRECOND_NONE)
                    check_solved(&trial, &options, BOUNDARIES[k]);
        solve_trial_close(&trial);
    }
}

TEST_ON_DEVICES(the_rows_beside_a_dominant_boundary_are_solved_on_every_engine) {
    cgsolve_options options;
    for (int k = 0; k < 3; k++) {
        SolveTrial trial = bounded(BOUNDARIES[k]);
        FOR_EACH_ENGINE (options)
            check_solved(&trial, &options, BOUNDARIES[k]);
        CHECK(solve_trial_again(&trial, trial.x) == CGSOLVE_CONVERGED && trial.result.iterations == 0);
        for (int32_t i = 0; i < trial.a.rows; i++)
            trial.x[i] = 100;
        CHECK(solve_trial_again(&trial, trial.x) == CGSOLVE_CONVERGED && solve_trial_error(&trial) < 1e-6);
        solve_trial_close(&trial);
    }
}

TEST_ON_CPU(a_settled_boundary_never_loosens_the_tolerance) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    SolveTrial trial = bounded((Boundary){BY_PENALTY, 3e30, 1});
    options.tol = 1e-14;
    check_solved(&trial, &options, (Boundary){0});
    options.tol = 0;
    options.atol = 1e-3; // which the boundary rows' own rounding exceeds
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_STAGNATED && solve_trial_error(&trial) < 1e-2);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(cg_takes_a_matrix_that_is_symmetric_but_for_its_boundary_rows) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    for (int sign = -1; sign <= 1; sign += 2) {
        const Boundary boundary = {BY_ROW, 1, sign};
        SolveTrial trial = bounded(boundary);
        for (options.precond = CGSOLVE_PRECOND_JACOBI; options.precond <= CGSOLVE_PRECOND_AMG;
             options.precond++) {
            check_solved(&trial, &options, boundary);
            CHECK(trial.last.method == CGSOLVE_METHOD_CG && !cgsolve_solver_warning(trial.solver, 0));
        }
        solve_trial_close(&trial);
    }
}

TEST_ON_CPU(an_ordinary_boundary_is_left_alone) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    SolveTrial trial = bounded((Boundary){BY_ROW_AND_COLUMN, 1, 1});
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && trial.result.settled_rows == 0);
    CHECK(trial.result.rest_relative_residual == trial.result.relative_residual);
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(a_residual_that_large_rows_hide_gets_a_warning) {
    cgsolve_options options;
    engine_options(device, 0, &options);
    SolveTrial trial =
        solve_trial_open(amg_plane((AmgPlane){.size = 8, .copies = 3, .fixed_boundary = true, .shift = 0.1}));
    for (int32_t i = 0; i < 128; i++) { // two easy copies in huge units
        trial.b[i] *= 1e12;
        for (int64_t k = trial.a.row_start[i]; k < trial.a.row_start[i + 1]; k++)
            trial.a.value[k] *= trial.a.column[k] == i ? 1e12 : 1e10;
    }
    options.method = CGSOLVE_METHOD_GMRES;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED && solve_trial_error(&trial) > 1e-3);
    CHECK(solve_trial_warns(&trial, "hide a residual"));
    memset(trial.b + 128, 0, 64 * sizeof *trial.b);
    CHECK(solve_trial_again(&trial, NULL) == CGSOLVE_CONVERGED && !solve_trial_warns(&trial, "hide"));
    solve_trial_close(&trial);
}

TEST_ON_DEVICES(cg_and_minres_take_mirror_entries_that_differ_by_rounding) {
    const double differences[] = {0x1p-23, 1e-5, 1e-3};
    cgsolve_options options;
    engine_options(device, 0, &options);
    for (int d = 0; d < 3; d++) {
        SolveTrial trial = solve_trial_open(amg_plane((AmgPlane){.size = 8, .fixed_boundary = true}));
        uint64_t seed = 1;
        for (int64_t k = 0; k < trial.a.nnz; k++)
            trial.a.value[k] *= 1 + (double)(test_random(&seed) % 2) * differences[d];
        const cgsolve_sparse view = public_view(&trial.a);
        for (options.method = CGSOLVE_METHOD_CG; options.method <= CGSOLVE_METHOD_MINRES; options.method += 3)
            CHECK(d < 2 ? solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED
                        : cgsolve_solver_create(&view, &options, &trial.solver, NULL) == CGSOLVE_BAD_INPUT);
        solve_trial_close(&trial);
    }
}
