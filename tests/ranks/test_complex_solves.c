#include <math.h>
#include <string.h>

#include "solver/methods/method.h"
#include "tests/ranks/rank_trial.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/matrices/shuffled_mesh.h"

static Csr turned_plane(int32_t size, PreconditionerShape shape, double angle) {
    return hard_with_phases(amg_plane((AmgPlane){.size = size, .fixed_boundary = true}), shape, angle);
}

TEST_ON_DEVICES(every_complex_method_follows_the_course_of_one_process) {
    enum { ITERATIONS = 6 };
    cgsolve_options options;
    for (cgsolve_method method = CGSOLVE_METHOD_CG; cgsolve_method_name(method); method++) {
        RankTrial trial = rank_trial_open(solve_trial_open(turned_plane(7, method_of(method)->shape, 0.4)), 1,
                                          UNEVEN_SHARES);
        FOR_EACH_ENGINE (options) {
            options.method = method;
            options.restart = 4;
            options.max_iterations = ITERATIONS;
            double alone[ITERATIONS + 1];
            solve_trial_run(&trial.whole, &options);
            memcpy(alone, trial.whole.history.residual, sizeof alone);
            CHECK(rank_trial_run(&trial, options) == CGSOLVE_MAX_ITERATIONS);
            for (int i = 0; i <= ITERATIONS; i++)
                CHECK_THAT(fabs(trial.whole.history.residual[i] / alone[i] - 1) < 1e-10,
                           "%s, engine %d, iteration %d", cgsolve_method_name(method), engine_index, i);
        }
        rank_trial_close(&trial);
    }
}

TEST_ON_DEVICES(ranks_precondition_complex_systems) {
    const cgsolve_precond preconds[] = {CGSOLVE_PRECOND_BLOCK_JACOBI, CGSOLVE_PRECOND_ILU,
                                        CGSOLVE_PRECOND_AMG};
    for (int i = 0; i < 3; i++) {
        const bool is_real = preconds[i] == CGSOLVE_PRECOND_AMG;
        RankTrial trial = rank_trial_open(
            solve_trial_open(turned_plane(is_real ? 20 : 7, SHAPE_SYMMETRIC, is_real ? 0 : 0.4)), 1,
            UNEVEN_SHARES);
        cgsolve_options options;
        engine_options(device, 0, &options);
        options.precond = preconds[i];
        options.tol = 1e-5;
        CHECK(rank_trial_run(&trial, options) == CGSOLVE_CONVERGED && trial.whole.result.attempts == 1);
        CHECK(trial.whole.last.method == (is_real ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_COCG));
        CHECK(!is_real || trial.whole.result.iterations < 15);
        rank_trial_close(&trial);
    }
}

TEST_ON_DEVICES(moved_complex_rows_take_new_values) {
    const Csr a =
        hard_with_phases(shuffled_mesh((MeshShape){14, 12, 12, .node_size = 1}, NULL), SHAPE_DEFINITE, 1);
    RankTrial trial = rank_trial_open(solve_trial_open(a), 1, UNEVEN_SHARES);
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-2;
    CHECK(rank_trial_run(&trial, options) == CGSOLVE_CONVERGED);
    cgsolve_layout layout = {.size = sizeof layout};
    CHECK(cgsolve_solver_layout(trial.whole.solver, &layout) && layout.repartitioned == (world()->count > 1));
    for (int64_t k = 0; k < a.nnz; k++)
        store_scalar(a.value, PRECISION_COMPLEX, k, 3 * conjugate(csr_value(&a, k)));
    CHECK(!rank_trial_set_values(&trial) && !rank_trial_solve(&trial, trial.whole.b));
    CHECK(trial.whole.result.reason == CGSOLVE_CONVERGED && trial.whole.last.method == CGSOLVE_METHOD_CG);
    rank_trial_close(&trial);
}

TEST_ON_RANKS(ranks_must_agree_that_a_system_is_complex) {
    RankTrial trial = rank_trial_open(solve_trial_open(amg_generated("poisson2d:5")), 1, EVEN_SHARES);
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.complex_vectors = world()->rank == 0;
    const cgsolve_status status = rank_trial_create(&trial, options);
    CHECK(world()->count == 1 ||
          (status == CGSOLVE_BAD_ARGUMENT && strstr(trial.error.message, "complex on some ranks")));
    rank_trial_close(&trial);
}
