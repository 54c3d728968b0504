#include "solver/auto/reuse.h"

#include "solver/auto/cost.h"
#include "solver/auto/forecast.h"

// A preconditioner that failed counts as so many times slower than its iterations showed.
static const double FAILURE_PENALTY = 8;

static double iterations_per_digit(const SolveContext *context, const Attempt *attempt) {
    const double to_go = attempt->reason == CGSOLVE_CONVERGED ? 0 : iterations_to_go(context, attempt);
    return ((double)attempt->iterations + to_go) / attempt->pace.digits;
}

void gain_experience(const SolveContext *context, Experience *experience) {
    if (last_attempt_of(context)->reason != CGSOLVE_CONVERGED)
        return;
    experience->solves++;
    for (int i = 0; i < context->attempt_count; i++) {
        const Attempt *attempt = &context->attempts[i];
        const bool failed = attempt->reason != CGSOLVE_CONVERGED && !attempt->overtaken;
        experience->per_digit[attempt->plan.precond] =
            (failed ? FAILURE_PENALTY : 1) * iterations_per_digit(context, attempt);
    }
}

void record_wear(const SolveContext *context, Wear *wear) {
    const Attempt *last = last_attempt_of(context);
    if (last->reason != CGSOLVE_CONVERGED || last->iterations == 0)
        return;
    if (wear->fresh_per_digit == 0)
        wear->fresh_per_digit = iterations_per_digit(context, last);
    if (!wear->stale)
        return;
    const Cost cost = attempt_cost(context, last);
    const double extra = (double)last->iterations - ceil(wear->fresh_per_digit * last->pace.digits);
    wear->extra_seconds = fmax(wear->extra_seconds + extra * cost.iteration, 0);
    wear->rebuild_due = wear->extra_seconds > cost.setup;
}
