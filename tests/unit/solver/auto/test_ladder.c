// Whole solves with the method and the preconditioner left to the solver.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/cgsolve.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/solver/solve_trial.h"

typedef struct {
    cgsolve_result result;
    cgsolve_attempt first, last;
    double relative_residual; // recomputed here
} Climbed;

static cgsolve_options defaults_on(const Device *device) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = device->is_gpu ? CGSOLVE_DEVICE_GPU : CGSOLVE_DEVICE_CPU;
    options.threads = 1;
    return options;
}

static double relative_residual(const Csr *a, const double *b, const double *x) {
    double miss = 0, size = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        long double r = b[i];
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            r -= (long double)a->value[at] * x[a->column[at]];
        miss = hypot(miss, (double)r);
        size = hypot(size, b[i]);
    }
    return miss / size;
}

// With a random b. Uses up `a`.
static Climbed solve_system(Csr a, cgsolve_options options) {
    const cgsolve_sparse view = public_view(&a);
    double *b = calloc(2 * (size_t)a.rows, sizeof *b);
    CHECK(b);
    double *x = b + a.rows;
    uint64_t state = 9;
    for (int32_t i = 0; i < a.rows; i++)
        b[i] = test_uniform(&state);
    Climbed o = {CGSOLVE_INIT(cgsolve_result), CGSOLVE_INIT(cgsolve_attempt), CGSOLVE_INIT(cgsolve_attempt),
                 0};
    cgsolve_solver *solver = NULL;
    cgsolve_error error;
    CHECK_THAT(!cgsolve_solver_create(&view, &options, &solver, &error), "%s", error.message);
    CHECK_THAT(!cgsolve_solve(solver, b, NULL, x, CGSOLVE_HOST, &o.result, &error), "%s", error.message);
    CHECK(cgsolve_solver_attempt(solver, 0, &o.first));
    CHECK(cgsolve_solver_attempt(solver, o.result.attempts - 1, &o.last));
    CHECK(o.last.relative_residual <= 1.001 * o.first.relative_residual);
    o.relative_residual = relative_residual(&a, b, x);
    cgsolve_solver_destroy(solver);
    free(b);
    csr_free(&a);
    return o;
}

static Climbed check_climbs(Csr a, cgsolve_options options) {
    const Climbed o = solve_system(a, options);
    CHECK_THAT(o.result.reason == CGSOLVE_CONVERGED && o.relative_residual < 1.2 * options.tol,
               "%s at %g on %d rows", cgsolve_reason_name(o.result.reason), o.relative_residual, a.rows);
    CHECK_THAT(o.result.attempts > 1 && o.result.iterations < 5000, "%d attempts, %d iterations on %d rows",
               o.result.attempts, (int)o.result.iterations, a.rows);
    return o;
}

// Helmholtz's equation in 3-D, whose complete factors are dear.
static Csr shifted_cube(void) {
    Csr a = amg_generated("poisson3d:28");
    for (int32_t i = 0; i < a.rows; i++)
        for (int64_t at = a.row_start[i]; at < a.row_start[i + 1]; at++)
            a.value[at] *= a.column[at] == i ? 0.9 : 1;
    return a;
}

TEST_ON_CPU(auto_solves_what_jacobi_cannot) {
    for (int seed = 0; seed < 3; seed++) {
        check_climbs(hard_whirl(40 + seed, 1000), defaults_on(device));
        check_climbs(hard_scrambled(hard_whirl(30, 10), 3, seed), defaults_on(device));
        check_climbs(hard_scrambled(hard_stokes(20), 3, seed), defaults_on(device));
        check_climbs(hard_random(600, 4, seed), defaults_on(device));
    }
    check_climbs(amg_plane((AmgPlane){.size = 50, .fixed_boundary = true, .shift = -2.9}),
                 defaults_on(device));
}

TEST_ON_DEVICES(auto_names_a_plan_that_goes_straight_there) {
    cgsolve_options options = defaults_on(device);
    const Climbed climbed = check_climbs(hard_random(150, 3, 1), options);
    CHECK(climbed.first.method == CGSOLVE_METHOD_BICGSTAB && climbed.first.precond == CGSOLVE_PRECOND_JACOBI);
    options.method = climbed.last.method;
    options.precond = climbed.last.precond;
    options.restart = climbed.last.restart;
    options.ilu_effort = climbed.last.ilu_effort;
    const Climbed straight = solve_system(hard_random(150, 3, 1), options);
    CHECK(straight.result.reason == CGSOLVE_CONVERGED && straight.result.attempts == 1);
}

TEST_ON_DEVICES(auto_leaves_cg_for_minres_on_an_indefinite_matrix) {
    const Climbed o = check_climbs(amg_plane((AmgPlane){.size = 8, .fixed_boundary = true, .shift = -0.9}),
                                   defaults_on(device));
    CHECK(o.first.reason == CGSOLVE_INDEFINITE && o.last.method == CGSOLVE_METHOD_MINRES);
}

TEST_ON_CPU(auto_changes_only_what_is_left_to_it) {
    cgsolve_options options = defaults_on(device);
    options.method = CGSOLVE_METHOD_BICGSTAB;
    CHECK(check_climbs(hard_random(300, 3, 2), options).last.method == CGSOLVE_METHOD_BICGSTAB);
    options.method = CGSOLVE_METHOD_AUTO;
    options.precond = CGSOLVE_PRECOND_NONE;
    CHECK(solve_system(hard_random(300, 3, 2), options).last.precond == CGSOLVE_PRECOND_NONE);
}

TEST_ON_CPU(auto_gives_up_soon_on_a_system_with_no_solution) {
    const Climbed o = solve_system(amg_plane((AmgPlane){.size = 30}), defaults_on(device));
    CHECK(o.result.reason != CGSOLVE_CONVERGED && o.result.iterations < 5000);
    CHECK_THAT(o.relative_residual <= 1 + 1e-9, "x is worse than 0: %g", o.relative_residual);
    CHECK_THAT(strstr(o.result.advice, "singular"), "%s", o.result.advice);
}

TEST_ON_DEVICES(auto_says_that_b_does_not_sum_to_zero) {
    const Climbed o = solve_system(amg_plane((AmgPlane){.size = 12}), defaults_on(device));
    CHECK(o.result.reason != CGSOLVE_CONVERGED && o.result.attempts == 1 && !o.last.overtaken);
    CHECK_THAT(strstr(o.result.advice, "doesn't sum to zero"), "%s", o.result.advice);
}

TEST_ON_CPU(auto_leaves_jacobi_early_for_multigrid_with_any_threads) {
    cgsolve_options options = defaults_on(device);
    const Climbed alone = check_climbs(amg_generated("poisson2d:200"), options);
    CHECK(alone.first.overtaken && alone.first.iterations < 60 && alone.last.precond == CGSOLVE_PRECOND_AMG);
    options.threads = 2;
    const Climbed shared = check_climbs(amg_generated("poisson2d:200"), options);
    CHECK(shared.result.iterations == alone.result.iterations &&
          shared.result.residual == alone.result.residual);
}

TEST_ON_CPU(counting_the_fill_leaves_the_attempt_undisturbed) {
    cgsolve_options options = defaults_on(device);
    const Climbed free_to_move = solve_system(shifted_cube(), options);
    options.precond = CGSOLVE_PRECOND_JACOBI;
    const Climbed held = solve_system(shifted_cube(), options);
    CHECK(held.result.reason == CGSOLVE_CONVERGED && free_to_move.result.residual == held.result.residual);
    CHECK(free_to_move.result.iterations == held.result.iterations);
}

TEST_ON_CPU(auto_does_not_climb_against_rounding) {
    cgsolve_options options = defaults_on(device);
    options.tol = 1e-18;
    const Climbed o = solve_system(amg_generated("poisson2d:30"), options);
    CHECK(o.result.reason == CGSOLVE_STAGNATED && o.result.attempts == 2 && o.relative_residual < 1e-12);
    CHECK_THAT(strstr(o.result.advice, "--tol"), "%s", o.result.advice);
}

TEST_ON_DEVICES(auto_keeps_the_preconditioner_when_only_the_method_changes) {
    cgsolve_options options = defaults_on(device);
    options.precond = CGSOLVE_PRECOND_ILU;
    options.ilu_effort = 0;
    options.tol = 1e-18;
    const Climbed o = solve_system(hard_whirl(8, 10), options);
    CHECK(o.first.method == CGSOLVE_METHOD_BICGSTAB && o.last.method == CGSOLVE_METHOD_GMRES);
    CHECK(o.last.setup_seconds == 0 && o.result.setup_seconds == o.first.setup_seconds);
}
