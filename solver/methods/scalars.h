// The words of a scalar function, which are the same on every engine.
#pragma once

#include "solver/methods/method.h"

// An engine for complex vectors defines COMPLEX_ENGINE before it includes anything.
#ifdef COMPLEX_ENGINE
typedef Complex Scalar;
enum { SCALAR_PARTS = 2 };
#define SCALAR_OF(real, imaginary) complex_of(real, imaginary)
#else
typedef double Scalar;
enum { SCALAR_PARTS = 1 };
#define SCALAR_OF(real, imaginary) (real)
#endif

enum { SUM_PARTS = MAX_SUMS * SCALAR_PARTS };

PORTABLE Scalar get(const State *s, ScalarId id) {
    return SCALAR_OF(s->scalar[id], s->imaginary[id]);
}

PORTABLE void set(State *s, ScalarId id, Scalar value) {
    s->scalar[id] = real_part(value);
    if (SCALAR_PARTS == 2)
        s->imaginary[id] = imaginary_part(value);
}

PORTABLE Scalar total(const State *s, SumId id) {
    return SCALAR_OF(s->sum[SCALAR_PARTS * (int)id], s->sum[2 * (int)id + 1]);
}

// These two are for what is real in exact arithmetic, such as a square.
PORTABLE double get_real(const State *s, ScalarId id) {
    return real_part(get(s, id));
}

PORTABLE double total_real(const State *s, SumId id) {
    return real_part(total(s, id));
}

// Whether `form` is real for a matrix that suits the method, and so has a sign.
PORTABLE bool forms_are_real(const State *s) {
    return SCALAR_PARTS == 1 || !s->unconjugated;
}

PORTABLE Scalar total_form(const State *s, SumId id) {
    return forms_are_real(s) ? total_real(s, id) : total(s, id);
}

// Entry i of an array in the working precision.
PORTABLE Scalar load_working(const void *array, Precision precision, int i) {
    return SCALAR_PARTS == 2 ? ((const Scalar *)array)[i] : load_real(array, precision, i);
}

PORTABLE void store_working(void *array, Precision precision, int i, Scalar value) {
    if (SCALAR_PARTS == 2)
        ((Scalar *)array)[i] = value;
    else
        store_real(array, precision, i, real_part(value));
}

// A norm is summed three times, scaled down, plain and scaled up, so that one of the sums is in range.
#define NORM_SHIFT 0x1p600
static const SumId LOWERED_SQUARE = OWN_SUM(0), PLAIN_SQUARE = OWN_SUM(1), RAISED_SQUARE = OWN_SUM(2);

PORTABLE double total_norm(const State *s) {
    const double plain = total_real(s, PLAIN_SQUARE);
    if (plain < 0x1p-900)
        return sqrt(total_real(s, RAISED_SQUARE)) / NORM_SHIFT;
    return is_finite(plain) ? sqrt(plain) : sqrt(total_real(s, LOWERED_SQUARE)) * NORM_SHIFT;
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
PORTABLE Scalar quotient(State *s, Scalar numerator, Scalar denominator) {
    const Scalar value = ratio_of(numerator, denominator);
    if (LIKELY(magnitude_of(value) <= precision_largest(s->precision)))
        return value;
    const bool were_finite = is_finite(magnitude_of(numerator)) && is_finite(magnitude_of(denominator));
    halt_after(s, were_finite ? HALT_BREAKDOWN : HALT_NOT_FINITE);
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
