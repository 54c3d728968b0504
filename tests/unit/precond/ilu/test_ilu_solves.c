// ILU through the public calls.
#include <stdlib.h>
#include <string.h>

#include "tests/unit/solver/api/api_system.h"

static int cancel_while_set(const char *step, double done, void *data) {
    return *(bool *)data && step && done >= 0;
}

static cgsolve_attempt last_attempt(const cgsolve_solver *solver, cgsolve_result result) {
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    CHECK(cgsolve_solver_attempt(solver, result.attempts - 1, &attempt));
    return attempt;
}

TEST_ON_DEVICES(a_cancelled_factorisation_is_left_to_the_next_solve) {
    ApiSystem system;
    api_make_system(&system, 12);
    bool cancels = true;
    cgsolve_options options = api_options(device);
    options.precond = CGSOLVE_PRECOND_ILU;
    options.setup_monitor = cancel_while_set;
    options.monitor_data = &cancels;
    cgsolve_solver *solver = NULL;
    cgsolve_error error;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    CHECK_OK(cgsolve_solver_create(&system.a, &options, &solver, &error));
    for (int round = 0; round < 2; round++) {
        CHECK_OK(cgsolve_solve(solver, system.b, NULL, system.x, CGSOLVE_HOST, &result, &error));
        CHECK(result.reason == CGSOLVE_INTERRUPTED && system.x[0] == 0);
        cancels = false;
        CHECK(last_attempt(solver, api_check_solves(solver, &system)).precond == CGSOLVE_PRECOND_ILU);
        cancels = true;
        api_scale_values(&system, 2);
        CHECK_OK(cgsolve_solver_set_values(solver, system.values, CGSOLVE_HOST, &error));
    }
    cgsolve_solver_destroy(solver);
}

TEST_ON_DEVICES(a_complete_factorisation_is_not_repeated) {
    ApiSystem system;
    api_make_system(&system, 12);
    cgsolve_options options = api_options(device);
    options.method = CGSOLVE_METHOD_GMRES;
    options.precond = CGSOLVE_PRECOND_ILU;
    options.tol = 1e-19;
    cgsolve_solver *solver = NULL;
    cgsolve_error error;
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    CHECK_OK(cgsolve_solver_create(&system.a, &options, &solver, &error));
    CHECK_OK(cgsolve_solve(solver, system.b, NULL, system.x, CGSOLVE_HOST, &result, &error));
    CHECK(result.reason != CGSOLVE_CONVERGED && api_residual(&system) < 1e-14);
    CHECK(result.attempts == 1 && last_attempt(solver, result).ilu_effort == 3);
    cgsolve_solver_destroy(solver);
}

#ifdef CGSOLVE_EMULATED
TEST_ON_GPU(ilu_is_applied_on_the_host_where_cusparse_is_missing) {
    ApiSystem system;
    api_make_system(&system, 12);
    cgsolve_options options = api_options(device);
    options.precond = CGSOLVE_PRECOND_ILU;
    options.ilu_effort = 0;
    cgsolve_solver *solver = NULL;
    cgsolve_error error;
    setenv("CGSOLVE_EMULATED_LIBRARIES", "0", 1);
    setenv("CGSOLVE_ILU_SUBSTITUTION", "cusparse", 1);
    const cgsolve_status status = cgsolve_solver_create(&system.a, &options, &solver, &error);
    unsetenv("CGSOLVE_EMULATED_LIBRARIES");
    unsetenv("CGSOLVE_ILU_SUBSTITUTION");
    CHECK_OK(status);
    CHECK(api_check_solves(solver, &system).iterations < 20);
    const char *warning = cgsolve_solver_warning(solver, 0);
    CHECK(warning && strstr(warning, "on the host") && strstr(warning, "libcusparse"));
    cgsolve_solver_destroy(solver);
}
#endif
