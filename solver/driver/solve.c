// One solve: attempts, each with one plan and from the best x so far, until one converges or no plan is left.
#include "runtime/clock.h"
#include "solver/driver/solver.h"

static cgsolve_reason last_reason(const Solver *solver) {
    return solver->attempts[solver->attempt_count - 1].reason;
}

static bool last_attempt_failed(const Solver *solver) {
    return solver->attempt_count && last_reason(solver) != CGSOLVE_CONVERGED &&
           last_reason(solver) != CGSOLVE_INTERRUPTED;
}

static void begin_solve(Solver *solver, const double *x0) {
    solver->attempt_count = 0;
    solver->history.count = 0;
    solver->setup_counted = false;
    run_attempt(solver, x0);
}

// A guess whose relative residual is infinite, as it is for b = 0, gives way to x = 0.
static void run_first_attempt(Solver *solver, const double *x0) {
    begin_solve(solver, x0);
    if (is_finite(over_b(solver, solver->best_norm)) && is_finite(solver->seen.norm.b))
        return;
    refuse_non_finite(solver);
    if (device_ok(solver->device) && last_reason(solver) == CGSOLVE_NOT_FINITE)
        begin_solve(solver, NULL);
}

static bool may_go_on(const Solver *solver) {
    const int64_t limit = solver->options.max_iterations;
    return device_ok(solver->device) && last_attempt_failed(solver) && solver->attempt_count < MAX_ATTEMPTS &&
           (limit < 0 || solver->history.count <= limit) && residual_goal(&solver->seen) > 0;
}

// A stronger plan that doesn't fit in memory must not cost the caller the x found so far.
static bool move_on(Solver *solver) {
    Plan plan;
    const SolveContext context = context_of(solver);
    profiler_idle(solver->outer.profiler);
    if (!solver_refresh_facts(solver) || !next_plan(&context, &plan))
        return false;
    if (solver_use_plan(solver, plan))
        return true;
    Error *error = &solver->device->error;
    if (error->status == STATUS_NO_MEMORY) {
        add_warning(&solver->warnings, "could not go on to %s with %s: %s", cgsolve_method_name(plan.method),
                    cgsolve_precond_name(plan.precond), error->message);
        error->status = STATUS_OK;
    }
    return false;
}

void solver_run(Solver *solver, const double *x0) {
    // The plan that last succeeded is kept, so that a series of solves climbs to it only once.
    const SolveContext context = context_of(solver);
    if ((!solver->workspace || last_attempt_failed(solver)) && !solver_use_plan(solver, first_plan(&context)))
        return;
    refuse_empty_rows(solver);
    solver->started = clock_seconds();
    profiler_start(solver->outer.profiler, true);
    run_first_attempt(solver, x0);
    while (may_go_on(solver) && move_on(solver)) {
        profiler_start(solver->outer.profiler, false);
        run_attempt(solver, NULL);
    }
    profiler_finish(solver->outer.profiler, &solver->profile);
}
