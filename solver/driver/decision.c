#include "solver/driver/decision.h"

#include "solver/methods/restart_rules.h"

// Between replacements of the residual, on average: convergence is quick.
enum { QUICK_ITERATIONS = 6 };

// A cycle of GMRES may rightly gain very little.
static const double PROGRESS_IN_A_CYCLE = 0.999;

// Below this scaled residual, squares near the end of single precision's range, so a new scale is due.
static const double LEAST_RESUMED_NORM = 1e-12;

// A replacement that changes the residual's norm by more than this share breaks the Lanczos process.
static const double LANCZOS_DRIFT = 0.005;

bool is_mere_pause(const Observation *now) {
    return now->halt == HALT_PAUSE && !now->at_limit && !now->too_slow && !now->cancelled;
}

// Whether the iterations since the last restart were worth their while.
static bool made_progress(const Observation *now) {
    const State *s = now->state;
    if (now->since_restart == 0)
        return false;
    if (now->halt == HALT_BREAKDOWN)
        return now->since_restart > USEFUL_RUN || s->norm.residual < now->best_norm;
    if (s->stop.tol == 0 && s->stop.atol == 0) // a timing run
        return true;
    return s->norm.residual < (now->halt == HALT_CYCLE ? PROGRESS_IN_A_CYCLE : PROGRESS) * now->best_norm;
}

static Decision stop_for(cgsolve_reason reason) {
    return (Decision){ACTION_STOP, reason, 0};
}

// The true residual has risen above both the best and the recurrence.
static bool overshot_least_squares(const Observation *now) {
    const State *s = now->state;
    const double claimed = unscaled_norm(s, s->status.squared_residual);
    return !now->at_limit && !now->cancelled && s->norm.residual > residual_goal(s) &&
           s->norm.residual > (1 + WATCH_STEP) * fmax(now->best_norm, claimed);
}

Decision decide(const Observation *now) {
    const State *s = now->state;
    if (now->watching && overshot_least_squares(now))
        return !now->too_slow && now->best_norm < PROGRESS * now->rolled_back_at
                   ? (Decision){.action = ACTION_ROLL_BACK}
                   : stop_for(CGSOLVE_STAGNATED);
    if (is_mere_pause(now))
        return (Decision){.action = ACTION_GO_ON, .strikes = now->strikes};
    if (s->norm.residual <= residual_goal(s))
        return stop_for(CGSOLVE_CONVERGED);
    if (now->cancelled)
        return stop_for(CGSOLVE_INTERRUPTED);
    if (now->halt == HALT_NOT_FINITE || !is_finite(s->norm.residual))
        return stop_for(CGSOLVE_NOT_FINITE);
    if (now->halt == HALT_DIVERGED || now->halt == HALT_INDEFINITE)
        return stop_for(now->halt == HALT_DIVERGED ? CGSOLVE_DIVERGED : CGSOLVE_INDEFINITE);
    if (now->at_limit)
        return stop_for(CGSOLVE_MAX_ITERATIONS);
    // A residual that truly fell from its peak is no strike, though it may not be down to the best yet.
    const bool fell_from_peak = now->halt == HALT_REPLACE && bears_out(s, s->status.squared_residual);
    const int strikes = made_progress(now) ? 0 : now->strikes + !fell_from_peak;
    if (strikes >= MAX_STRIKES)
        return stop_for(now->halt == HALT_BREAKDOWN ? CGSOLVE_BREAKDOWN : CGSOLVE_STAGNATED);
    return now->too_slow ? stop_for(CGSOLVE_STAGNATED)
                         : (Decision){.action = ACTION_RESTART, .strikes = strikes};
}

// Where convergence is quick the directions are soon rebuilt, and a preconditioner that strong magnifies the
// change in the residual until they no longer suit it. Nor do they once the recurrence has drifted.
static bool worth_resuming(const Observation *now) {
    const State *s = now->state;
    const bool quick = now->iterations <= QUICK_ITERATIONS * (now->restarts + 1LL);
    return now->method->in_single.resume && now->halt != HALT_BREAKDOWN && !quick &&
           s->norm.residual * s->scalar[SCALE] > LEAST_RESUMED_NORM &&
           bears_out(s, s->status.squared_residual);
}

Restart choose_restart(const Observation *now) {
    const State *s = now->state;
    const bool single = s->precision == PRECISION_SINGLE, broke_down = now->halt == HALT_BREAKDOWN;
    // After a breakdown, an iterate far worse than the one in BEST must not take its place.
    const bool improves = s->norm.residual < now->best_norm &&
                          (!broke_down || s->norm.residual <= 2 * unscaled_norm(s, s->status.squared_best));
    const bool resumes = single && worth_resuming(now);
    const double drift = fabs(s->norm.residual / unscaled_norm(s, s->status.squared_residual) - 1);
    const double step = now->halt != HALT_GOAL ? 1 : now->strikes ? MARGIN_STEP_AFTER_STRIKE : MARGIN_STEP;
    return (Restart){.moves_x = improves || single, // a large correction would round away what follows
                     .rescales = improves && !resumes,
                     .resumes = resumes,
                     .ends_lanczos = resumes && drift > LANCZOS_DRIFT,
                     .starts_anew = broke_down && now->since_restart == 0 && now->method->start_anew,
                     .margin = fmax(s->stop.margin * step, LEAST_MARGIN)};
}
