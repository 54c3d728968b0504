// The words of a scalar function, which are the same on every engine.
#pragma once

#include "solver/methods/method.h"

PORTABLE double get(const State *s, ScalarId id) {
    return s->scalar[id];
}

PORTABLE void set(State *s, ScalarId id, double value) {
    s->scalar[id] = value;
}

PORTABLE double total(const State *s, SumId id) {
    return s->sum[id];
}

// A norm is summed three times, scaled down, plain and scaled up, so that one of the sums is in range.
#define NORM_SHIFT 0x1p600

PORTABLE double total_norm(const State *s) {
    if (s->sum[1] < 0x1p-900)
        return sqrt(s->sum[2]) / NORM_SHIFT;
    return is_finite(s->sum[1]) ? sqrt(s->sum[1]) : sqrt(s->sum[0]) * NORM_SHIFT;
}

// Stops before the iteration has changed anything.
PORTABLE void halt_at_once(State *s, Halt why) {
    s->status.halt = why;
    s->status.settled = 1;
}

// Stops once the iteration is complete. Reaching the goal outranks any trouble in the same step.
PORTABLE void halt_after(State *s, Halt why) {
    if (s->status.halt == HALT_NONE || s->status.halt == HALT_PAUSE)
        s->status.halt = why;
}

// numerator / denominator, or 0 and a breakdown where the working precision can't hold that.
PORTABLE double quotient(State *s, double numerator, double denominator) {
    const double value = numerator / denominator;
    if (LIKELY(fabs(value) <= precision_largest(s->precision)))
        return value;
    halt_after(s, is_finite(numerator) && is_finite(denominator) ? HALT_BREAKDOWN : HALT_NOT_FINITE);
    return 0;
}

// Counts an iteration, logs it and applies the stop tests.
PORTABLE void end_iteration(State *s, double squared_residual, double alpha, double beta) {
    IterationStatus *now = &s->status;
    now->iteration++;
    now->squared_residual = squared_residual;
    if (s->log) {
        const LogEntry entry = {squared_residual, (float)alpha, (float)beta};
        s->log[now->iteration & s->log_mask] = entry;
    }
    now->keep_now = squared_residual < now->squared_best / 4;
    if (now->keep_now)
        now->squared_best = squared_residual;

    // One branch, where the four below would each wait for their comparison.
    if (LIKELY((squared_residual > s->stop.squared_goal) & (squared_residual <= s->stop.squared_ceiling) &
               (squared_residual > now->squared_floor) & (now->iteration < s->stop.pause_at)))
        return;
    if (squared_residual <= s->stop.squared_goal)
        now->halt = HALT_GOAL;
    else if (!(squared_residual <= s->stop.squared_ceiling))
        now->halt = is_finite(squared_residual) ? HALT_DIVERGED : HALT_NOT_FINITE;
    else if (squared_residual <= now->squared_floor)
        now->halt = HALT_REPLACE;
    else
        halt_after(s, HALT_PAUSE);
}

SCALARS(no_scalars) {
    (void)s;
}
