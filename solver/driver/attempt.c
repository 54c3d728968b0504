// One attempt: a method runs until it halts, the true residual is taken, and what decision.h decides is done.
#include "solver/driver/attempt.h"

#include <string.h>

#include "runtime/clock.h"
#include "solver/methods/restart_rules.h"

// BEST is worth a true residual where it claims to be below this share of the others: at the end, and before
// x moves, when it costs two.
static const double BEST_AT_THE_END = 0.99, BEST_BEFORE_A_MOVE = 0.5;

// Opens the gates until the host next wants to watch.
static void release(Run *run) {
    Solver *solver = run->solver;
    State *s = &solver->seen;
    const int64_t now = s->status.iteration;
    const int64_t every = solver->options.monitor_x ? 1 : solver->options.true_every;
    const int64_t review = run->in_group ? run->limit : run->review;
    s->stop.pause_at = min64(run->limit, run->watched_from > 0 ? min64(review, run->watch_ends) : review);
    if (every > 0)
        s->stop.pause_at = now + min64(s->stop.pause_at - now, every - now % every);
    s->status.halt = now < run->limit ? HALT_NONE : HALT_PAUSE;
    s->status.settled = s->status.halt != HALT_NONE;
    send_state(solver);
}

static void clear_correction(Workspace *workspace) {
    engine_run(&workspace->engine, workspace->engine.schedules->clear_correction);
    if (workspace->engine.precision == PRECISION_SINGLE)
        engine_run(&workspace->engine, workspace->method->in_single.clear);
}

// Starts the method from OUTER_X, from x0 or, on a solve that is not open yet, from 0.
static void begin(Run *run, int64_t iteration, const double *x0) {
    Solver *solver = run->solver;
    Workspace *workspace = solver->workspace;
    Engine *inner = &workspace->engine;
    const bool first = !solver->opened;
    solver->opened = true;
    const double drop =
        inner->precision == PRECISION_SINGLE ? workspace->method->in_single.drop : DROP_IN_DOUBLE;
    solver->seen = (State){
        .status = {.iteration = iteration, .near_null = run->watched_from > 0},
        .stop = {.tol = solver->options.tol,
                 .atol = solver->options.atol,
                 .margin = 1,
                 .squared_drop = drop * drop,
                 .squared_watch = INFINITY},
        .norm.b = solver->seen.norm.b,
        .precision = inner->precision,
        .unconjugated = inner->unconjugated,
        .uniform = inner->m->uniform,
        .operator_scale = ldexp(1, inner->a->scale_exponent),
        .log = solver->live->log,
        .log_mask = workspace->log_size - 1,
        .hessenberg = inner->basis ? inner->basis->hessenberg : (Hessenberg){0},
    };
    release(run);
    if (first)
        engine_run(&solver->outer, solver->outer.schedules->open);
    if (x0)
        device_copy(solver->device, solver->outer.vector[OUTER_X], x0, vector_size(solver));
    if (x0 || !first)
        take_true_residual(solver, NO_VECTOR);
    queue_reload(solver, true);
    clear_correction(workspace);
    engine_run(inner, workspace->method->start);
}

// `b` may be OUTER_ASIDE, which is made on first use.
static bool swap_vectors(Solver *solver, VectorId a, VectorId b) {
    void **vector = solver->outer.vector, *first = vector[a];
    if (!vector[b] &&
        !(vector[b] = device_zeroed(solver->device, padded_rows(solver->outer.rows), entry_size(solver))))
        return false;
    vector[a] = vector[b];
    vector[b] = first;
    return true;
}

static bool trial_is_best(const Solver *solver) {
    return solver->seen.norm.residual < solver->best_norm;
}

static bool trial_meets_goal(const Solver *solver) {
    return solver->seen.norm.residual <= residual_goal(&solver->seen);
}

// Makes the trial the best x, and keeps it in OUTER_X or OUTER_ASIDE.
static void accept_trial(Run *run, VectorId place) {
    Solver *solver = run->solver;
    if (!swap_vectors(solver, OUTER_TRIAL, place))
        return;
    run->best_place = place;
    solver->best_norm = solver->seen.norm.residual;
    solver->x_staged = solver->trial_staged;
}

// Makes the trial the x that is corrected, whether or not it is the best.
static void go_on_from_trial(Run *run) {
    Solver *solver = run->solver;
    State *s = &solver->seen;
    if (trial_is_best(solver)) {
        accept_trial(run, OUTER_X);
    } else if (swap_vectors(solver, run->best_place, OUTER_ASIDE)) {
        run->best_place = OUTER_ASIDE;
        swap_vectors(solver, OUTER_TRIAL, OUTER_X);
    }
    const double scaled = s->norm.residual * s->scalar[SCALE];
    s->norm.base = s->norm.residual;
    s->status.squared_best = scaled * scaled;
    s->status.keep_now = 0;
}

// Takes the better of the last iterate and the one with the lowest recurrence residual.
static cgsolve_reason give_up(Run *run, cgsolve_reason reason) {
    Solver *solver = run->solver;
    const State *s = &solver->seen;
    if (unscaled_norm(s, s->status.squared_best) <
        BEST_AT_THE_END * fmin(solver->best_norm, s->norm.residual)) {
        if (!take_true_residual(solver, BEST))
            return reason;
        const double of_best = s->norm.residual;
        if (trial_meets_goal(solver))
            reason = CGSOLVE_CONVERGED;
        else if (!bears_out(s, s->status.squared_best) && take_true_residual(solver, CORRECTION) &&
                 !(s->norm.residual < of_best))
            take_true_residual(solver, BEST);
    }
    if (trial_is_best(solver))
        accept_trial(run, OUTER_X);
    return reason;
}

// BEST loses its meaning when x moves, so an iterate far better than the last is put aside first.
static void rescue_best(Run *run) {
    Solver *solver = run->solver;
    const State *s = &solver->seen;
    const double others = fmin(solver->best_norm, unscaled_norm(s, s->status.squared_residual));
    if (!(unscaled_norm(s, s->status.squared_best) < BEST_BEFORE_A_MOVE * others))
        return;
    if (take_true_residual(solver, BEST) && trial_is_best(solver) && !trial_meets_goal(solver))
        accept_trial(run, OUTER_ASIDE);
    take_true_residual(solver, CORRECTION);
    run->now.best_norm = solver->best_norm;
}

static void note_restart(Run *run) {
    run->restarted_at = run->solver->seen.status.iteration;
    run->attempt->restarts++;
    run->solver->history.restarted[run->restarted_at] = 1;
}

// Replaces the recurrence's residual by the true one and goes on.
static void restart(Run *run) {
    Solver *solver = run->solver;
    Workspace *workspace = solver->workspace;
    const Method *method = workspace->method;
    State *s = &solver->seen;
    if (s->precision == PRECISION_SINGLE)
        rescue_best(run);
    const Restart how = choose_restart(&run->now);
    if (how.ends_lanczos)
        run->attempt->lanczos_steps = min64(run->attempt->lanczos_steps, run->now.iterations);
    if (how.moves_x)
        go_on_from_trial(run);
    s->stop.margin = how.margin;
    s->hessenberg.column = 0;
    s->stop.squared_watch = INFINITY;
    note_restart(run);

    release(run);
    queue_reload(solver, how.rescales);
    if (how.resumes) {
        engine_run(&workspace->engine, method->in_single.resume);
        return;
    }
    solver->history.beta[s->status.iteration] = 0; // the next direction owes nothing to the last
    if (how.moves_x)
        clear_correction(workspace);
    engine_run(&workspace->engine, how.starts_anew ? method->start_anew : method->start);
}

static void roll_back(Run *run) {
    Solver *solver = run->solver;
    swap_vectors(solver, run->best_place, OUTER_X);
    run->best_place = OUTER_X;
    run->now.rolled_back_at = solver->best_norm;
    note_restart(run);
    begin(run, run->restarted_at, NULL);
}

// Sets the next pause near the null space, or ends the watch where the residual has truly fallen.
static void watch_true_residual(Run *run) {
    Solver *solver = run->solver;
    State *s = &solver->seen;
    if (run->watched_from == 0) {
        run->watched_from = s->norm.residual;
        run->watch_ends = s->status.iteration + watch_length(run->now.iterations, solver->facts.rows);
    }
    double *logged = &solver->history.residual[s->status.iteration];
    *logged = fmax(*logged, s->norm.residual); // the recurrence may claim what is impossible
    s->stop.squared_watch = (1 - WATCH_STEP) * (1 - WATCH_STEP) * s->status.squared_residual;
    if (s->norm.residual < (1 - WATCH_PROGRESS) * run->watched_from) {
        run->watched_from = s->status.near_null = 0;
        s->stop.squared_watch = INFINITY;
    }
    run->now.too_slow |= s->status.near_null && s->status.iteration >= run->watch_ends;
}

static void schedule_review(Run *run) {
    const SolveContext context = context_of(run->solver);
    run->review = run->first + next_review(&context);
}

static bool fails_review(Run *run) {
    Solver *solver = run->solver;
    if (solver->seen.status.iteration < run->review)
        return false;
    run->verdict = review_running_attempt(solver, run->first, &run->now.cancelled);
    schedule_review(run);
    return run->verdict != VERDICT_GO_ON;
}

// Returns whether the monitor cancels.
static bool show_iterate(Solver *solver) {
    return fetch_monitor_x(solver) && call_monitor(solver, solver->monitor_x);
}

static bool wants_true_residual(const Run *run) {
    const Solver *solver = run->solver;
    const int64_t every = solver->options.true_every;
    return !is_mere_pause(&run->now) || run->now.watching || solver->options.monitor_x ||
           (every > 0 && solver->seen.status.iteration % every == 0);
}

bool attempt_note_halt(Run *run, bool cancelled) {
    Solver *solver = run->solver;
    Observation *now = &run->now;
    const IterationStatus *status = &solver->seen.status;
    if (!run->has_halted)
        solver->best_norm = solver->seen.norm.base;
    run->has_halted = true;
    now->cancelled = cancelled;
    now->halt = (Halt)status->halt;
    now->iterations = status->iteration - run->first;
    now->since_restart = status->iteration - run->restarted_at;
    now->restarts = run->attempt->restarts;
    now->best_norm = solver->best_norm;
    now->at_limit = status->iteration >= run->limit;
    run->near_miss = device_ok(solver->device) && now->halt == HALT_PAUSE &&
                     status->iteration >= run->review && is_near_miss(solver, run->first);
    now->too_slow = device_ok(solver->device) && fails_review(run);
    now->watching = status->near_null && (!is_mere_pause(now) || status->iteration >= run->watch_ends ||
                                          status->squared_residual < solver->seen.stop.squared_watch);
    return wants_true_residual(run) || run->near_miss;
}

// Completes run->now with the true residual. A resident batch has queued it already.
static bool observe(Run *run) {
    Solver *solver = run->solver;
    Observation *now = &run->now;
    const bool queued = solver->workspace->resident && !run->in_group;
    if (!(queued ? confirm_residual(solver) : take_true_residual(solver, CORRECTION)))
        return false;
    solver->history.true_residual[solver->seen.status.iteration] = solver->seen.norm.residual;
    if (solver->options.monitor_x && now->since_restart > 0)
        now->cancelled |= show_iterate(solver);
    if (now->watching)
        watch_true_residual(run);
    return true;
}

static void end_attempt(Run *run, cgsolve_reason reason) {
    Solver *solver = run->solver;
    Attempt *attempt = run->attempt;
    attempt->reason = reason;
    swap_vectors(solver, run->best_place, OUTER_X);
    attempt->at_rounding_level = reason == CGSOLVE_STAGNATED && best_is_at_rounding_level(solver);
    attempt->overtaken =
        reason == CGSOLVE_STAGNATED && run->verdict == VERDICT_OVERTAKEN && !attempt->at_rounding_level;
    attempt->seems_singular =
        run->watched_from > 0 && reason != CGSOLVE_MAX_ITERATIONS && !attempt->overtaken;
    measure_attempt(solver, attempt, run->first);
    attempt->lanczos_steps = min64(attempt->lanczos_steps, attempt->iterations);
    attempt->relative_residual = over_b(solver, solver->best_norm);
    attempt->solve_seconds =
        clock_seconds() - solver->started - run->began - (attempt->setup_seconds - run->setup_before);
}

bool attempt_follow_halt(Run *run) {
    Solver *solver = run->solver;
    if (!device_ok(solver->device) || (wants_true_residual(run) && !observe(run))) {
        end_attempt(run, CGSOLVE_INTERRUPTED);
        return false;
    }
    Decision decision = decide(&run->now);
    if (decision.action == ACTION_GO_ON && run->near_miss && finish_near_miss(solver)) {
        History *history = &solver->history;
        history->residual[history->count - 1] = history->true_residual[history->count - 1] =
            solver->seen.norm.residual;
        decision = (Decision){ACTION_STOP, CGSOLVE_CONVERGED, 0};
    }
    run->now.strikes = decision.strikes;
    if (decision.action == ACTION_GO_ON) {
        if (run->now.watching && trial_is_best(solver)) // neither the recurrence nor BEST can be trusted
            accept_trial(run, OUTER_ASIDE);
        release(run);
    } else if (decision.action == ACTION_ROLL_BACK) {
        roll_back(run);
    } else if (decision.action == ACTION_RESTART) {
        restart(run);
    } else if (decision.reason == CGSOLVE_CONVERGED) {
        accept_trial(run, OUTER_X);
        end_attempt(run, CGSOLVE_CONVERGED);
    } else {
        end_attempt(run, give_up(run, decision.reason));
    }
    return decision.action != ACTION_STOP;
}

void attempt_iterate_to_end(Run *run) {
    if (run->in_group) {
        run->in_group = false;
        release(run);
    }
    do
        attempt_note_halt(run, iterate_until_halt(run->solver) || is_cancelled(run->solver));
    while (attempt_follow_halt(run));
}

Attempt *attempt_add(Solver *solver, int width) {
    const Workspace *workspace = solver->workspace;
    Attempt *attempt = &solver->attempts[solver->attempt_count++];
    attempt->plan = solver->plan;
    attempt->reason = CGSOLVE_STAGNATED;
    attempt->overtaken = true;
    attempt->at_rounding_level = attempt->seems_singular = false;
    attempt->stale = solver->m.wear.stale;
    attempt->iterations = 0;
    attempt->pace = UNKNOWN_PACE;
    attempt->counting_cost = 0;
    attempt->factors = solver->m.factorisation.cost;
    attempt->engine = workspace->resident && width == 1 ? CGSOLVE_ENGINE_RESIDENT : workspace->engine.kind;
    attempt->diagonal_precond = !solver->m.built->apply;
    attempt->kept_factors = solver->m.used && solver->plan.precond == CGSOLVE_PRECOND_ILU;
    attempt->restarts = 0;
    attempt->width = width;
    attempt->lanczos_steps = INT64_MAX;
    attempt->set_up = !solver->m.counted && !solver->m.used;
    attempt->setup_seconds = solver->m.counted ? 0 : solver->m.seconds;
    solver->m.counted = true;
    memcpy(attempt->description, solver->m.built->description, strlen(solver->m.built->description) + 1);
    return attempt;
}

Run attempt_begin(Solver *solver, const double *x0, int width) {
    const double began = clock_seconds() - solver->started;
    Attempt *attempt = attempt_add(solver, width);
    const int64_t first = max64(solver->history.count - 1, 0);
    const int64_t limit = is_cancelled(solver) ? 0 : solver->options.max_iterations;
    Run run = {
        .solver = solver,
        .attempt = attempt,
        .first = first,
        .limit = limit >= 0 ? limit : first + default_iteration_limit(solver->facts.rows),
        .restarted_at = first,
        .best_place = OUTER_X,
        .now = {.state = &solver->seen, .method = solver->workspace->method, .rolled_back_at = INFINITY},
        .began = began,
        .setup_before = attempt->setup_seconds, // a review may add to it
        .in_group = width > 1};
    schedule_review(&run);
    begin(&run, first, x0);
    return run;
}

void run_attempt(Solver *solver, const double *x0) {
    Run run = attempt_begin(solver, x0, 1);
    attempt_iterate_to_end(&run);
}
