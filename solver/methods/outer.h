// The steps around a method, always in double: the true residual, and the scaled problem made from it.
#pragma once

#include "solver/methods/common.h"

// x = 0, and q = b is its residual
STEP(outer_take_b) {
    copy(row, Q, OUTER_B);
    zero(row, OUTER_X);
    norm(row, Q);
}

SCALARS(outer_note_b) {
    s->norm.b = s->norm.residual = total_norm(s);
}

SCHEDULE(outer_open) {
    SWEEP(ALWAYS, FORWARD, no_scalars, outer_take_b, SUM(outer_note_b));
}

// trial = x + d / scale
STEP(outer_add_correction) {
    copy(row, OUTER_TRIAL, OUTER_X);
    axpy(row, OUTER_TRIAL, UNSCALE, CORRECTION);
    norm(row, OUTER_TRIAL);
}

SCALARS(outer_note_x) {
    s->norm.x = total_norm(s);
}

SCHEDULE(outer_form_trial) {
    SWEEP(ALWAYS, FORWARD, no_scalars, outer_add_correction, SUM(outer_note_x));
}

// |q|, once q = b - A trial
STEP(outer_norm) {
    norm(row, Q);
}

SCALARS(outer_note_residual) {
    s->norm.residual = is_finite(s->norm.x) ? total_norm(s) : s->norm.x;
}

SCHEDULE(outer_measure) {
    SWEEP(ALWAYS, FORWARD, no_scalars, outer_norm, SUM(outer_note_residual));
}

SCALARS(outer_set_limits) {
    const double factor = get_real(s, SCALE), norm = s->norm.residual * factor;
    const double goal = residual_goal(s) * factor * s->stop.margin;
    const double growth = s->precision == PRECISION_SINGLE ? 1e12 : 1e20; // that counts as divergence
    s->status.squared_residual = norm * norm;
    s->stop.squared_goal = goal * goal;
    s->status.squared_floor = s->stop.squared_drop * s->status.squared_residual;
    s->stop.squared_ceiling = growth * growth;
    if (s->norm.residual <= residual_goal(s) && is_finite(s->norm.b))
        halt_at_once(s, HALT_GOAL);
    else if (!is_finite(s->norm.residual / s->norm.b) || !is_finite(s->norm.b))
        halt_at_once(s, HALT_NOT_FINITE);
}

// A power of two, so that scaling rounds nothing.
SCALARS(outer_choose_scale) {
    const bool usable = s->norm.residual > 0 && is_finite(s->norm.residual);
    const int exponent = usable ? (int)max64(-1000, min64(1000, ilogb(s->norm.residual))) : 0;
    set(s, SCALE, ldexp(1.0, -exponent));
    set(s, UNSCALE, ldexp(s->operator_scale, exponent));
    s->norm.base = s->norm.residual;
    outer_set_limits(s);
    s->status.squared_best = s->status.squared_residual;
    s->status.keep_now = 0;
}

// r = scale q, at a new scale or at the present one
STEP(outer_scale_residual) {
    copy(row, R, Q);
    scale(row, R, SCALE);
}

SCHEDULE(outer_rescale) {
    SWEEP(ALWAYS, BACKWARD, outer_choose_scale, outer_scale_residual, NO_SUM);
}

SCHEDULE(outer_reload) {
    SWEEP(ALWAYS, BACKWARD, outer_set_limits, outer_scale_residual, NO_SUM);
}
