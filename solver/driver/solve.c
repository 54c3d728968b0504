// One solve: attempts, each with one plan and from the best x so far, until one converges or no plan is left.
#include "runtime/clock.h"
#include "solver/driver/solver.h"

static cgsolve_reason last_reason(const Solver *solver) {
    return solver->attempts[solver->attempt_count - 1].reason;
}

bool last_attempt_failed(const Solver *solver) {
    return solver->attempt_count && last_reason(solver) != CGSOLVE_CONVERGED &&
           last_reason(solver) != CGSOLVE_INTERRUPTED;
}

const double *solver_prepare_attempts(Solver *solver, const double *x0) {
    solver->solve_warnings.count = 0;
    solver->attempt_count = 0;
    solver->history.count = 0;
    solver->net_source = (NetSource){0};
    solver->evidence_gathered = false;
    solver->m.used |= solver->m.counted;
    solver->parked.used = true;
    solver->m.counted = solver->parked.counted = false;
    const double start = clock_seconds();
    solver->opened = settle_boundary_rows(solver, x0);
    solver->other_seconds = clock_seconds() - start;
    return solver->opened ? NULL : x0;
}

static bool first_guess_is_unusable(const Solver *solver) {
    return !is_finite(over_b(solver, solver->best_norm)) || !is_finite(solver->seen.norm.b);
}

// A guess whose relative residual is infinite, as it is for b = 0, gives way to x = 0.
static void run_first_attempt(Solver *solver, const double *x0) {
    run_attempt(solver, solver_prepare_attempts(solver, x0));
    if (!first_guess_is_unusable(solver))
        return;
    refuse_non_finite(solver);
    if (device_ok(solver->device) && last_reason(solver) == CGSOLVE_NOT_FINITE)
        run_attempt(solver, solver_prepare_attempts(solver, NULL));
}

static bool may_go_on(const Solver *solver) {
    const int64_t limit = solver->options.max_iterations;
    return device_agree(solver->device) && last_attempt_failed(solver) &&
           solver->attempt_count < MAX_ATTEMPTS && (limit < 0 || solver->history.count <= limit) &&
           residual_goal(&solver->seen) > 0;
}

// Whatever goes wrong with a later plan must not cost the caller the x found so far. If the device itself has
// failed, fetching x will say so. But ranks that fail within an attempt may hold parts of different iterates,
// and a callback's failure is the caller's to know.
static void keep_earlier_x(Solver *solver, int earlier_attempts) {
    Error *error = &solver->device->error;
    Attempt *last = &solver->attempts[solver->attempt_count - 1];
    if ((solver->halo && solver->attempt_count > earlier_attempts) || error->status == STATUS_CALLBACK)
        return;
    if (error->status == STATUS_CANCELLED) {
        last->reason = CGSOLVE_INTERRUPTED;
    } else {
        last->reason = solver->attempts[earlier_attempts - 1].reason;
        last->iterations = min64(last->iterations, solver->history.count - 1);
        add_warning(&solver->solve_warnings, "could not go on to %s with %s: %s",
                    cgsolve_method_name(solver->plan.method), cgsolve_precond_name(solver->plan.precond),
                    error->message);
    }
    error->status = STATUS_OK;
    solver->x_staged = false;
}

// A faster plan that can't be built, as for want of memory, must not end a solve that was on course.
static bool resume_overtaken_attempt(Solver *solver, int earlier_attempts) {
    const Attempt *last = &solver->attempts[solver->attempt_count - 1];
    if (solver->attempt_count > earlier_attempts || !last->overtaken || last->reason == CGSOLVE_INTERRUPTED)
        return false;
    solver->experience.unavailable[solver->plan.precond] = true;
    if (solver_use_plan(solver, last->plan)) {
        profiler_start(solver->outer.profiler, false);
        run_attempt(solver, NULL);
    }
    if (device_agree(solver->device))
        return true;
    keep_earlier_x(solver, earlier_attempts);
    return false;
}

// Returns false if that is cancelled.
static bool count_fill_if_due(Solver *solver) {
    const SolveContext context = context_of(solver);
    Plan plan;
    if (!counts_before_next_plan(&context, &plan) || solver_count_fill(solver, plan))
        return true;
    solver->attempts[solver->attempt_count - 1].reason = CGSOLVE_INTERRUPTED;
    return false;
}

static bool run_next_attempt(Solver *solver) {
    Plan plan;
    profiler_idle(solver->outer.profiler);
    const bool informed = gather_evidence(solver) && count_fill_if_due(solver);
    const SolveContext context = context_of(solver);
    const bool planned = informed && next_plan(&context, &plan);
    if (planned && last_attempt_of(&context)->stale)
        solver_drop_stale_preconditioner(solver);
    if (planned && solver_use_plan(solver, plan)) {
        profiler_start(solver->outer.profiler, false);
        run_attempt(solver, NULL);
    }
    if (device_agree(solver->device))
        return planned;
    keep_earlier_x(solver, context.attempt_count);
    return resume_overtaken_attempt(solver, context.attempt_count);
}

// The plan that last succeeded is kept, so that a series of solves climbs to it only once. Where the set-up
// is cancelled, a plan that needs none serves to measure the first guess.
bool solver_choose_first_plan(Solver *solver) {
    if (solver->call_cancelled && solver->workspace)
        return device_ok(solver->device);
    const SolveContext context = context_of(solver);
    if (!solver->workspace || solver->setup_cancelled || last_attempt_failed(solver))
        solver_prepare_plan(solver, opening_plan(&context));
    solver->setup_cancelled = !solver->workspace && device_ok(solver->device);
    if (solver->setup_cancelled)
        solver_use_plan(solver, (Plan){solver->plan.method, CGSOLVE_PRECOND_NONE, solver->plan.precision,
                                       solver->plan.restart, 0});
    return device_ok(solver->device);
}

// The last attempt was left for nothing if no other followed it.
static void learn_from_solve(Solver *solver) {
    solver->attempts[solver->attempt_count - 1].overtaken = false;
    if (last_attempt_failed(solver) && !solver->facts_stale)
        gather_evidence(solver); // for the advice
    const SolveContext context = context_of(solver);
    gain_experience(&context, &solver->experience);
    record_wear(&context, &solver->m.wear);
}

// After a solve's profile is taken, the time until the next one begins doesn't count.
void solver_open_profile(Solver *solver) {
    if (!solver->profile_is_open)
        profiler_start(solver->outer.profiler, true);
    solver->profile_is_open = true;
}

void solver_open_solve(Solver *solver) {
    refuse_empty_rows(solver);
    solver->started = clock_seconds();
    solver->callers_a.armed = solver->callers_m.armed = true;
    solver_open_profile(solver);
}

bool solver_has_more_to_try(Solver *solver) {
    if (first_guess_is_unusable(solver))
        return true;
    if (!may_go_on(solver) || !gather_evidence(solver))
        return false;
    const SolveContext context = context_of(solver);
    Plan plan;
    return next_plan(&context, &plan);
}

void solver_close_solve(Solver *solver) {
    if (device_agree(solver->device))
        learn_from_solve(solver);
    const double ended = clock_seconds();
    if (device_ok(solver->device))
        review_row_scales(solver);
    solver->other_seconds += clock_seconds() - ended;
    profiler_finish(solver->outer.profiler, &solver->profile);
    solver->profile_is_open = solver->callers_a.armed = solver->callers_m.armed = false;
}

void solver_run(Solver *solver, const double *x0) {
    if (!solver_choose_first_plan(solver))
        return;
    solver_open_solve(solver);
    run_first_attempt(solver, x0);
    while (may_go_on(solver) && run_next_attempt(solver)) {
    }
    solver_close_solve(solver);
}
