// One attempt: a method runs until it halts, the true residual is taken, and the host decides what follows.
#include <float.h>
#include <string.h>

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "solver/driver/solver.h"

// So many fruitless restarts in a row end an attempt.
enum { MAX_STRIKES = 5 };

// Convergence is quick at so many iterations from one replacement of the residual to the next, on average.
enum { QUICK_ITERATIONS = 6 };

typedef struct {
    Solver *solver;
    Attempt *attempt;
    int64_t first, limit, review; // iterations, counted over all attempts
    int64_t restarted_at;
    int strikes;
    int best_place; // OUTER_X or OUTER_ASIDE
} Run;

static int64_t iteration_limit(const Solver *solver, int64_t first) {
    const int64_t given = solver->options.max_iterations;
    return given >= 0 ? given : first + max64(20000, 2 * (int64_t)solver->a->rows);
}

// Opens the gates until the host next wants to look.
static void release(Run *run) {
    Solver *solver = run->solver;
    State *s = &solver->seen;
    const int64_t now = s->k.iteration;
    const int64_t every = solver->options.monitor_x ? 1 : solver->options.true_every;
    s->pause_at = min64(run->limit, run->review);
    if (every > 0)
        s->pause_at = now + min64(s->pause_at - now, every - now % every);
    s->k.halt = now < run->limit ? HALT_NONE : HALT_PAUSE;
    s->k.settled = s->k.halt != HALT_NONE;
    send_state(solver);
}

// How far the recurrence may fall before its residual is replaced. In single precision a method that can
// keep its directions does so often; the others restart, so they wait as long as the precision allows.
static double refresh_drop(const Stage *stage) {
    if (stage->engine.precision == PRECISION_DOUBLE)
        return 1e-30;
    if (!stage->method->resume)
        return 1e-4;
    return stage->plan.method == CGSOLVE_METHOD_CG ? 0.03 : 0.1; // CG counts from its peak
}

static void clear_correction(Stage *stage) {
    engine_run(&stage->engine, RUN_clear_correction);
    if (stage->engine.precision == PRECISION_SINGLE)
        engine_run(&stage->engine, stage->method->clear_path);
}

static bool check(Solver *solver, int correction) {
    queue_check(solver, correction);
    return fetch_state(solver) && confirm_residual(solver);
}

static void begin(Run *run, const double *x0) {
    Solver *solver = run->solver;
    Stage *stage = solver->stage;
    const Engine *inner = &stage->engine;
    const bool first = solver->attempt_count == 1;
    solver->seen = (State){
        .k.iteration = run->first,
        .tol = solver->options.tol,
        .atol = solver->options.atol,
        .margin = 1,
        .squared_drop = refresh_drop(stage) * refresh_drop(stage),
        .epsilon = inner->precision == PRECISION_SINGLE ? FLT_EPSILON : DBL_EPSILON,
        .uniform = inner->m->uniform,
        .operator_scale = ldexp(1, inner->a->scale_exponent),
        .log = solver->ledger->log,
        .log_mask = stage->log_size - 1,
        .hessenberg = inner->basis ? inner->basis->hessenberg : (Hessenberg){0},
        .b_norm = solver->seen.b_norm,
    };
    release(run);
    if (first)
        engine_run(&solver->outer, RUN_outer_open);
    if (x0)
        device_copy(solver->device, solver->outer.vector[OUTER_X], x0, vector_size(solver));
    if (x0 || !first)
        check(solver, NO_CORRECTION);
    queue_reload(solver, RUN_outer_rescale);
    clear_correction(stage);
    engine_run(&stage->engine, stage->method->start);
}

static void swap_vectors(Solver *solver, int a, int b) {
    void **vector = solver->outer.vector, *first = vector[a];
    vector[a] = vector[b];
    vector[b] = first;
}

// Makes the trial the best x, and keeps it in OUTER_X or OUTER_ASIDE.
static void accept_trial(Run *run, int place) {
    Solver *solver = run->solver;
    swap_vectors(solver, OUTER_TRIAL, place);
    run->best_place = place;
    solver->best_norm = solver->seen.true_norm;
    solver->x_staged = solver->trial_staged;
}

// Makes the trial the x that D corrects, whether or not it is the best.
static void go_on_from_trial(Run *run) {
    Solver *solver = run->solver;
    State *s = &solver->seen;
    if (s->true_norm < solver->best_norm) {
        accept_trial(run, OUTER_X);
    } else {
        swap_vectors(solver, run->best_place, OUTER_ASIDE);
        run->best_place = OUTER_ASIDE;
        swap_vectors(solver, OUTER_TRIAL, OUTER_X);
    }
    const double scaled = s->true_norm * s->k.scalar[SCALE];
    s->base_norm = s->true_norm;
    s->k.squared_kept = scaled * scaled;
    s->k.keep_now = 0;
}

static bool meets_goal(const Solver *solver) {
    return solver->seen.true_norm <= residual_goal(&solver->seen);
}

static double kept_norm(const State *s) {
    return sqrt(s->k.squared_kept) / s->k.scalar[SCALE];
}

static double recurrence_norm(const State *s) {
    return sqrt(s->k.squared_residual) / s->k.scalar[SCALE];
}

// Whether the recurrence has hardly drifted, so that its directions still suit the true residual.
static bool recurrence_holds(const State *s) {
    return s->true_norm < 2 * recurrence_norm(s);
}

// Takes the better of the last iterate and the one with the lowest recurrence residual.
static cgsolve_reason stop(Run *run, cgsolve_reason reason) {
    Solver *solver = run->solver;
    const State *s = &solver->seen;
    const bool kept_is_better = kept_norm(s) < 0.99 * fmin(solver->best_norm, s->true_norm);
    if (kept_is_better) {
        if (!check(solver, KEPT))
            return reason;
        if (meets_goal(solver))
            reason = CGSOLVE_CONVERGED;
        else if (!(s->true_norm <
                   2 * kept_norm(s))) { // the recurrence had drifted, so the last may be better
            const double drifted = s->true_norm;
            if (check(solver, D) && !(s->true_norm < drifted))
                check(solver, KEPT);
        }
    }
    if (s->true_norm < solver->best_norm)
        accept_trial(run, OUTER_X);
    return reason;
}

// Whether the iterations since the last restart were worth their while.
static bool made_progress(const Run *run, Halt halt) {
    const State *s = &run->solver->seen;
    const int64_t iterations = s->k.iteration - run->restarted_at;
    if (iterations == 0)
        return false;
    if (halt == HALT_BREAKDOWN)
        return iterations > 10 || s->true_norm < run->solver->best_norm;
    if (s->tol == 0 && s->atol == 0) // a timing run
        return true;
    return s->true_norm < (halt == HALT_CYCLE ? 0.999 : 0.9) * run->solver->best_norm;
}

// KEPT loses its meaning when x moves, so an iterate far better than the last is put aside first.
static void rescue_kept(Run *run) {
    Solver *solver = run->solver;
    const State *s = &solver->seen;
    if (!(kept_norm(s) < 0.5 * fmin(solver->best_norm, recurrence_norm(s))))
        return;
    if (check(solver, KEPT) && s->true_norm < solver->best_norm && !meets_goal(solver))
        accept_trial(run, OUTER_ASIDE);
    check(solver, D);
}

// Whether to keep the directions. Where convergence is quick they are soon rebuilt, and a preconditioner that
// strong magnifies the change in the residual until they no longer suit it.
static bool worth_resuming(const Run *run) {
    const State *s = &run->solver->seen;
    const bool quick = s->k.iteration - run->first <= QUICK_ITERATIONS * (run->attempt->restarts + 1LL);
    const bool in_range = s->true_norm * s->k.scalar[SCALE] > 1e-12;
    return run->solver->stage->method->resume && !quick && in_range && recurrence_holds(s);
}

// Replaces the recurrence's residual by the true one and goes on.
static void restart(Run *run, Halt halt) {
    Solver *solver = run->solver;
    Stage *stage = solver->stage;
    State *s = &solver->seen;
    const bool single = stage->engine.precision == PRECISION_SINGLE;
    if (single)
        rescue_kept(run);
    const bool stuck = s->k.iteration == run->restarted_at;
    const bool improves =
        s->true_norm < solver->best_norm && (halt != HALT_BREAKDOWN || s->true_norm <= 2 * kept_norm(s));
    const bool resumes = single && halt != HALT_BREAKDOWN && worth_resuming(run);
    const bool moves = improves || single; // a large D in single precision would round away what follows
    if (halt == HALT_GOAL)
        s->margin = fmax(s->margin * (run->strikes ? 0.5 : 0.9), 0.05);
    if (resumes &&
        fabs(s->true_norm / recurrence_norm(s) - 1) > 0.005) // too far off to be one Lanczos process
        run->attempt->lanczos_steps = min64(run->attempt->lanczos_steps, s->k.iteration - run->first);
    if (moves)
        go_on_from_trial(run);
    s->k.column = 0;
    run->restarted_at = s->k.iteration;
    run->attempt->restarts++;
    solver->history.restarted[s->k.iteration] = 1;

    release(run);
    queue_reload(solver, improves && !resumes ? RUN_outer_rescale : RUN_outer_reload);
    if (resumes) {
        engine_run(&stage->engine, stage->method->resume);
        return;
    }
    solver->history.beta[s->k.iteration] = 0; // the next direction owes nothing to the last
    if (moves)
        clear_correction(stage);
    engine_run(&stage->engine,
               stuck && halt == HALT_BREAKDOWN ? stage->method->start_anew : stage->method->start);
}

static bool fails_review(Run *run) {
    Solver *solver = run->solver;
    const int64_t iterations = solver->seen.k.iteration - run->first;
    if (solver->seen.k.iteration < run->review)
        return false;
    run->review = run->first + next_review(&run->attempt->plan, solver->a->rows, iterations);
    const Situation situation = situation_of(solver);
    const double goal = residual_goal(&solver->seen);
    return goal > 0 && getting_nowhere(&situation, solver->history.residual + run->first, iterations, goal);
}

// Returns whether the monitor cancels.
static bool show_iterate(Run *run) {
    Solver *solver = run->solver;
    if (!solver->options.monitor_x || solver->seen.k.iteration == run->restarted_at)
        return false;
    if (!solver->monitor_x)
        solver->monitor_x = host_alloc(&solver->device->error, solver->a->rows, sizeof(double));
    return device_download(solver->device, solver->monitor_x, solver->outer.vector[OUTER_TRIAL],
                           vector_size(solver)) &&
           call_monitor(solver, solver->monitor_x);
}

static bool true_residual_due(const Solver *solver) {
    const int64_t every = solver->options.true_every;
    return solver->options.monitor_x || (every > 0 && solver->seen.k.iteration % every == 0);
}

// Why the attempt ends after this halt, or CGSOLVE_CONVERGED if it can go on.
static cgsolve_reason reason_to_end(Run *run, Halt halt) {
    const State *s = &run->solver->seen;
    if (halt == HALT_NOT_FINITE || !is_finite(s->true_norm))
        return CGSOLVE_NOT_FINITE;
    if (halt == HALT_DIVERGED)
        return CGSOLVE_DIVERGED;
    if (halt == HALT_INDEFINITE)
        return CGSOLVE_INDEFINITE;
    if (s->k.iteration >= run->limit)
        return CGSOLVE_MAX_ITERATIONS;
    const bool fell_from_peak = halt == HALT_REFRESH && recurrence_holds(s); // perhaps not yet to the best
    run->strikes = made_progress(run, halt) ? 0 : run->strikes + !fell_from_peak;
    if (run->strikes < MAX_STRIKES)
        return CGSOLVE_CONVERGED;
    return halt == HALT_BREAKDOWN ? CGSOLVE_BREAKDOWN : CGSOLVE_STAGNATED;
}

static cgsolve_reason iterate_to_end(Run *run) {
    Solver *solver = run->solver;
    const State *s = &solver->seen;
    for (bool first_halt = true;; first_halt = false) {
        Batches batches = iterate_until_halt(solver);
        if (!device_ok(solver->device))
            return CGSOLVE_INTERRUPTED;
        if (first_halt)
            solver->best_norm = s->base_norm;
        const Halt halt = (Halt)s->k.halt;
        const bool hopeless = fails_review(run);
        const bool only_paused =
            halt == HALT_PAUSE && s->k.iteration < run->limit && !hopeless && !batches.cancelled;
        if (only_paused && !true_residual_due(solver)) {
            release(run);
            continue;
        }
        if (!(batches.checked ? confirm_residual(solver) : check(solver, D)))
            return CGSOLVE_INTERRUPTED;
        batches.cancelled |= show_iterate(run);
        // A mere look must not change the result.
        const bool converged = !(only_paused && !batches.cancelled) && meets_goal(solver);
        solver->history.true_residual[s->k.iteration] = s->true_norm;
        if (converged) {
            accept_trial(run, OUTER_X);
            return CGSOLVE_CONVERGED;
        }
        if (batches.cancelled)
            return stop(run, CGSOLVE_INTERRUPTED);
        if (only_paused) {
            release(run);
            continue;
        }
        const cgsolve_reason reason = reason_to_end(run, halt);
        if (reason != CGSOLVE_CONVERGED || hopeless)
            return stop(run, reason != CGSOLVE_CONVERGED ? reason : CGSOLVE_STAGNATED);
        restart(run, halt);
    }
}

void run_attempt(Solver *solver, const double *x0) {
    const Stage *stage = solver->stage;
    const double start = clock_seconds();
    Attempt *attempt = &solver->attempts[solver->attempt_count++];
    attempt->plan = stage->plan;
    attempt->engine = stage_engine(stage);
    attempt->diagonal_precond = !stage->engine.m->apply;
    attempt->restarts = 0;
    attempt->lanczos_steps = INT64_MAX;
    attempt->setup_seconds = stage->setup_seconds;
    const char *description = stage->engine.m->description;
    memcpy(attempt->description, description, strlen(description) + 1);

    const int64_t first = max64(solver->history.count - 1, 0);
    Run run = {.solver = solver,
               .attempt = attempt,
               .first = first,
               .limit = iteration_limit(solver, first),
               .review = first + next_review(&stage->plan, solver->a->rows, 0),
               .restarted_at = first,
               .best_place = OUTER_X};
    begin(&run, x0);
    attempt->reason = iterate_to_end(&run);
    swap_vectors(solver, run.best_place, OUTER_X);
    attempt->at_rounding_level = attempt->reason == CGSOLVE_STAGNATED && best_is_at_rounding_level(solver);
    attempt->iterations = solver->seen.k.iteration - first;
    attempt->lanczos_steps = min64(attempt->lanczos_steps, attempt->iterations);
    attempt->relative_residual = over_b(solver, solver->best_norm);
    attempt->solve_seconds = clock_seconds() - start;
}
