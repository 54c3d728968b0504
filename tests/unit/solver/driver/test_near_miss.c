// CG whose residual swings past the tolerance without meeting it.
#include <math.h>
#include <string.h>

#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/solver/solve_trial.h"

enum { FIRST_REVIEW = 1000, LIMIT = FIRST_REVIEW + 20 };

// The tolerance is set so many times below the lowest residual that CG reaches by itself.
static cgsolve_reason solve_for_less(SolveTrial *trial, cgsolve_options options, const double *residual,
                                     double times) {
    double lowest = INFINITY;
    for (int i = 0; i <= LIMIT; i++)
        lowest = fmin(lowest, residual[i]);
    options.atol = lowest / times;
    return solve_trial_run(trial, &options);
}

TEST_ON_DEVICES(a_near_miss_is_finished_or_leaves_cg_as_it_was) {
    SolveTrial trial =
        solve_trial_open(amg_in_mixed_units(amg_plane((AmgPlane){12, .fixed_boundary = true})));
    cgsolve_options options;
    FOR_EACH_ENGINE (options) {
        options.method = CGSOLVE_METHOD_CG;
        options.precond = CGSOLVE_PRECOND_NONE;
        options.max_iterations = LIMIT;
        options.tol = 0;
        CHECK(solve_trial_run(&trial, &options) == CGSOLVE_MAX_ITERATIONS);
        double undisturbed[LIMIT + 1];
        memcpy(undisturbed, trial.history.residual, sizeof undisturbed);

        CHECK(solve_for_less(&trial, options, undisturbed, 1.01) == CGSOLVE_CONVERGED);
        CHECK(trial.result.iterations == FIRST_REVIEW &&
              trial.history.residual[FIRST_REVIEW] == trial.result.residual);

        CHECK(solve_for_less(&trial, options, undisturbed, 1.99) == CGSOLVE_MAX_ITERATIONS);
        for (int i = 0; i <= LIMIT; i++)
            CHECK(trial.history.residual[i] == undisturbed[i]);
    }
    solve_trial_close(&trial);
}
