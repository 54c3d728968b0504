// Under MPS a process may get fewer multiprocessors than the card reports.
#ifdef CGSOLVE_EMULATED

#include "matrices/generate.h"
#include "tests/unit/emulation/setting.cuh"
#include "tests/unit/solver/solve_trial.h"
#include "tests/unit/test.h"

static cgsolve_engine engine_that_solves(Device *device) {
    Csr a = {};
    CHECK(generate_named_matrix("poisson3d:13", 1, &a, &device->error));
    SolveTrial trial = solve_trial_open(a);
    cgsolve_options options;
    engine_options(device, 0, &options);
    options.tol = 1e-2;
    CHECK(solve_trial_run(&trial, &options) == CGSOLVE_CONVERGED);
    const cgsolve_engine engine = trial.last.engine;
    solve_trial_close(&trial);
    return engine;
}

TEST_ON_GPU(a_refused_cooperative_launch_leaves_the_fused_engine) {
    CHECK(engine_that_solves(device) == CGSOLVE_ENGINE_RESIDENT);
    const Setting granted("CGSOLVE_EMULATED_GRANTED_SMS", "1");
    CHECK(engine_that_solves(device) == CGSOLVE_ENGINE_FUSED);
}

#endif
