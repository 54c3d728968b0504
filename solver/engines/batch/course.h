// The course of one system of a batch, written once for the CPU and the GPU. It follows the driver's rules
// for an attempt in double (docs/numerics.md), with no host to ask.
#pragma once

#include "solver/engines/batch/inspection.h"
#include "solver/methods/restart_rules.h"

SLOT_FUNCTION double inverse_power(int exponent) {
    return ldexp(1.0, (int)max64(-1000, min64(1000, -exponent)));
}

// The iterations see A times a power of two that brings its rows near 1. That changes no iterate, and keeps
// the methods' sums in range.
SLOT_FUNCTION void prepare_iterations(const BatchSystem *system, SystemFacts facts, State *s) {
    const BatchJob *job = &system->launch->job;
    const int top = facts.largest > 0 ? ilogb(facts.largest) : 0;
    const int bottom = facts.largest > 0 ? ilogb(facts.smallest_row) : 0;
    const double scale = s->operator_scale = inverse_power((top + bottom) / 2), unscale = 1 / scale;
    const double uniform = inverse_power(top + ilogb(scale));
    double *inverse = slot_vector(system, SLOT_INVERSE);
    FOR_EACH_OWN_ROW (i) {
        const double wanted = job->inverse_diagonal ? job->inverse_diagonal[i] * unscale
                              : job->uniform != 0   ? job->uniform * unscale
                              : job->jacobi         ? 1 / (inverse[i] * scale)
                                                    : uniform;
        inverse[i] = is_finite(wanted) ? wanted : uniform;
    }
    load_operator(system, scale);
}

SLOT_FUNCTION void copy_rows(const BatchSystem *system, double *to, const double *from) {
    FOR_EACH_OWN_ROW (i)
        to[i] = from[i];
}

SLOT_FUNCTION double norm_of_b(const BatchSystem *system) {
    Row squares = {0};
    FOR_EACH_OWN_ROW (i)
        add_to_norm(&squares, system->b[i]);
    return finish_norm(&squares);
}

// Goes on from `guess`, or from 0 where that is NULL or useless. Returns the residual's norm, and leaves it
// in R.
SLOT_FUNCTION double start_from(const BatchSystem *system, const double *guess, const State *s) {
    double *x = slot_vector(system, SLOT_X), *r = method_vector(system, R);
    if (guess) {
        copy_rows(system, x, guess);
        const double residual = verified_residual(system, x, r);
        if (is_finite(residual / s->norm.b) || meets_goal(s, residual))
            return residual;
    }
    FOR_EACH_OWN_ROW (i) {
        x[i] = 0;
        r[i] = system->b[i];
    }
    return s->norm.b;
}

SLOT_FUNCTION void run_method(const BatchSystem *system, cgsolve_method method, bool anew, State *s) {
    s->status.halt = HALT_NONE;
    s->status.settled = 0;
    outer_choose_scale(s);
    double *r = method_vector(system, R);
    FOR_EACH_OWN_ROW (i)
        r[i] *= get(s, SCALE);
    slot_barrier();
    iterate_from_start(system, method, anew, s);
    slot_barrier();
}

// Turns a correction into the x that it gives, and keeps that if it is the best. Returns its true residual.
SLOT_FUNCTION double try_correction(const BatchSystem *system, VectorId correction, const State *s, double *r,
                                    double *best) {
    double *trial = method_vector(system, correction);
    FOR_EACH_OWN_ROW (i)
        trial[i] = slot_vector(system, SLOT_X)[i] + get(s, UNSCALE) * trial[i];
    const double residual = verified_residual(system, trial, r);
    if (residual < *best) {
        *best = residual;
        copy_rows(system, system->x, trial);
    }
    return residual;
}

// Moves the iterations after `first` from the slot's log to the system's.
SLOT_FUNCTION void log_run(const BatchSystem *system, int64_t first, const State *s) {
    if (!system->steps)
        return;
    const int count = (int)(s->status.iteration - first);
    if (leads_slot())
        system->steps[first].beta = 0; // this run's directions owe nothing to the last one's
    FOR_EACH_SHARED (i, count) {
        const LogEntry entry = system->log[first + 1 + i];
        const BatchStep step = {sqrt(entry.squared_residual) / get(s, SCALE),
                                i == count - 1 ? s->norm.residual : NAN, entry.alpha, entry.beta};
        system->steps[first + 1 + i] = step;
    }
}

// Whether the iterations since the last restart were worth their while.
SLOT_FUNCTION bool run_made_progress(const State *s, int64_t iterations, double earlier_best) {
    if (iterations == 0)
        return false;
    if (s->status.halt == HALT_BREAKDOWN)
        return iterations > USEFUL_RUN || s->norm.residual < earlier_best;
    return residual_goal(s) == 0 || s->norm.residual < PROGRESS * earlier_best; // no goal makes a timing run
}

// Why a method that has halted short of the goal can't go on, or CONVERGED where it can.
SLOT_FUNCTION cgsolve_reason obstacle(const State *s, int strikes) {
    const int halt = s->status.halt;
    if (halt == HALT_NOT_FINITE || !is_finite(s->norm.residual))
        return CGSOLVE_NOT_FINITE;
    if (halt == HALT_DIVERGED || halt == HALT_INDEFINITE)
        return halt == HALT_DIVERGED ? CGSOLVE_DIVERGED : CGSOLVE_INDEFINITE;
    if (s->status.iteration >= s->stop.pause_at)
        return CGSOLVE_MAX_ITERATIONS;
    if (strikes >= MAX_STRIKES)
        return halt == HALT_BREAKDOWN ? CGSOLVE_BREAKDOWN : CGSOLVE_STAGNATED;
    return CGSOLVE_CONVERGED;
}

// Runs outcome->method from SLOT_X, and restarts it from the true residual until it converges or must stop.
SLOT_FUNCTION cgsolve_reason attempt_method(const BatchSystem *system, State *s, BatchOutcome *outcome) {
    bool anew = false;
    s->stop.margin = 1;
    for (int strikes = 0;; outcome->restarts++) {
        const int64_t first = s->status.iteration;
        const double earlier_best = outcome->residual;
        run_method(system, outcome->method, anew, s);
        const double start = s->norm.base * get(s, SCALE);
        s->norm.residual =
            try_correction(system, CORRECTION, s, method_vector(system, R), &outcome->residual);
        log_run(system, first, s);
        const bool best_was_earlier = s->status.squared_best < start * start / 2 && !s->status.keep_now;
        if (best_was_earlier && !meets_goal(s, outcome->residual))
            try_correction(system, BEST, s, NULL, &outcome->residual);
        if (meets_goal(s, outcome->residual))
            return CGSOLVE_CONVERGED;

        const int64_t iterations = s->status.iteration - first;
        strikes = run_made_progress(s, iterations, earlier_best) ? 0 : strikes + 1;
        const cgsolve_reason reason = obstacle(s, strikes);
        if (reason != CGSOLVE_CONVERGED)
            return reason;
        if (s->status.halt == HALT_GOAL) // the recurrence flatters, so it aims lower
            s->stop.margin =
                fmax(s->stop.margin * (strikes ? MARGIN_STEP_AFTER_STRIKE : MARGIN_STEP), LEAST_MARGIN);
        anew = s->status.halt == HALT_BREAKDOWN && iterations == 0;
        copy_rows(system, slot_vector(system, SLOT_X), method_vector(system, CORRECTION));
    }
}

// CG that was our own choice gives way to BiCGSTAB, unless it was only rounding or the limit that stopped it.
SLOT_FUNCTION cgsolve_reason attempt_methods(const BatchSystem *system, State *s, BatchOutcome *outcome) {
    for (;; outcome->restarts++) {
        const cgsolve_reason reason = attempt_method(system, s, outcome);
        if (system->launch->job.method != CGSOLVE_METHOD_AUTO || outcome->method != CGSOLVE_METHOD_CG ||
            reason == CGSOLVE_CONVERGED || reason == CGSOLVE_STAGNATED ||
            s->status.iteration >= s->stop.pause_at)
            return reason;
        outcome->method = CGSOLVE_METHOD_BICGSTAB;
        s->norm.residual = start_from(system, system->x, s);
    }
}

SLOT_FUNCTION BatchOutcome solve_system(const BatchSystem *system, const double *x0) {
    const BatchJob *job = &system->launch->job;
    State s = {0};
    s.precision = PRECISION_DOUBLE;
    s.stop.tol = job->tol;
    s.stop.atol = job->atol;
    s.stop.pause_at = job->max_iterations;
    s.stop.squared_drop = DROP_IN_DOUBLE * DROP_IN_DOUBLE;
    s.norm.b = norm_of_b(system);
    const SystemFacts facts = inspect_system(system);
    const bool finite = is_finite(facts.largest) && is_finite(s.norm.b);

    BatchOutcome outcome = {CGSOLVE_CONVERGED, job->method, 0, false, false, 0, 0, s.norm.b};
    if (job->method == CGSOLVE_METHOD_AUTO)
        outcome.method = facts.suits_cg ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_BICGSTAB;
    outcome.needs_settling = finite && boundary_rows_hide_rest(system, facts, s.norm.b);
    s.norm.residual = start_from(system, finite ? x0 : NULL, &s);
    outcome.residual = finite ? s.norm.residual : NAN;
    copy_rows(system, system->x, slot_vector(system, SLOT_X));
    if (system->steps && leads_slot()) {
        const BatchStep step = {outcome.residual, outcome.residual, 0, 0};
        system->steps[0] = step;
    }

    if (!finite || outcome.needs_settling) {
        outcome.reason = finite ? CGSOLVE_STAGNATED : CGSOLVE_NOT_FINITE;
    } else if (meets_goal(&s, outcome.residual)) {
        outcome.reason = CGSOLVE_CONVERGED;
    } else if (job->max_iterations == 0) {
        outcome.reason = CGSOLVE_MAX_ITERATIONS;
    } else {
        prepare_iterations(system, facts, &s);
        outcome.reason = attempt_methods(system, &s, &outcome);
        outcome.iterations = s.status.iteration;
        outcome.at_rounding_level =
            outcome.reason == CGSOLVE_STAGNATED && is_rounding(system, system->x, outcome.residual);
    }
    return outcome;
}

SLOT_FUNCTION void solve_in_slot(const BatchLaunch *launch, const void *tiles, int slot, int64_t index) {
    const BatchJob *job = &launch->job;
    const int64_t first_row = index * launch->rows;
    const BatchSystem system = {launch,
                                tiles,
                                launch->work + slot * launch->slot_stride,
                                job->values + index * job->value_stride,
                                job->b + first_row,
                                job->x + first_row,
                                job->log_room ? launch->logs + (int64_t)slot * job->log_room : NULL,
                                job->log_room ? launch->steps + index * job->log_room : NULL};
    const BatchOutcome outcome = solve_system(&system, job->x0 ? job->x0 + first_row : NULL);
    if (leads_slot())
        launch->outcomes[index] = outcome;
}
