#include "solver/auto/strategy.h"

#include "solver/methods/method.h"

enum { DEFAULT_RESTART = 50, LONG_RESTART = 200 };

// A factorisation runs on one host thread. Above this size it takes as long as thousands of iterations, so
// whatever avoids one is worth trying first.
enum { LARGE_NNZ = 1000000 };

// The most nonzeros at which each effort is tried unasked. Its cap on work then allows some minutes a try.
static const int64_t AFFORDABLE_NNZ[MOST_ILU_EFFORT + 1] = {500000000, 100000000, 20000000, 3000000};

static int restart_within(const SolveContext *context, int chosen) {
    return (int)min64(context->options->restart ? context->options->restart : chosen, context->rows);
}

static void set_method(const SolveContext *context, Plan *plan, cgsolve_method method) {
    plan->method = method;
    plan->restart = method_of(method)->has_basis ? restart_within(context, DEFAULT_RESTART) : 0;
}

static void set_precond(const SolveContext *context, Plan *plan, cgsolve_precond precond) {
    plan->precond = precond;
    plan->ilu_effort = precond == CGSOLVE_PRECOND_ILU ? (int)max64(context->options->ilu_effort, 0) : 0;
}

static bool is_strong(const Plan *plan) {
    return plan->precond == CGSOLVE_PRECOND_ILU || plan->precond == CGSOLVE_PRECOND_AMG;
}

bool suits_multigrid(const SolveContext *context) {
    return context->nnz >= LARGE_NNZ / 4 && diagonal_is_one_signed(context->facts) &&
           context->facts->dominant_rows >= 0.75 * (double)context->rows;
}

Plan first_plan(const SolveContext *context) {
    const cgsolve_options *options = context->options;
    const bool seems_definite = context->facts->nearly_symmetric && diagonal_is_one_signed(context->facts);
    const cgsolve_method usual = seems_definite ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_BICGSTAB;
    Plan plan = {.precision = options->precision};
    set_method(context, &plan, options->method == CGSOLVE_METHOD_AUTO ? usual : options->method);
    set_precond(context, &plan,
                options->precond == CGSOLVE_PRECOND_AUTO ? CGSOLVE_PRECOND_JACOBI : options->precond);
    return plan;
}

// Each of these changes the plan and returns true, or leaves it alone.

// New values may be nonsymmetric, and then no preconditioner saves a method that was chosen for the old ones.
static bool follow_lost_symmetry(const SolveContext *context, Plan *plan) {
    if (context->options->method != CGSOLVE_METHOD_AUTO || !method_of(plan->method)->needs_symmetry ||
        context->facts->nearly_symmetric)
        return false;
    set_method(context, plan, is_strong(plan) ? CGSOLVE_METHOD_GMRES : CGSOLVE_METHOD_BICGSTAB);
    return true;
}

static bool strengthen_precond(const SolveContext *context, Plan *plan) {
    const cgsolve_options *options = context->options;
    if (plan->precond == CGSOLVE_PRECOND_ILU) {
        const bool raises = options->ilu_effort < 0 && plan->ilu_effort < MOST_ILU_EFFORT &&
                            (!context->factorisation || context->factorisation->improvable) &&
                            context->nnz <= AFFORDABLE_NNZ[plan->ilu_effort + 1];
        plan->ilu_effort += raises;
        return raises;
    }
    if (options->precond != CGSOLVE_PRECOND_AUTO)
        return false;
    if (plan->precond == CGSOLVE_PRECOND_JACOBI && suits_multigrid(context))
        set_precond(context, plan, CGSOLVE_PRECOND_AMG);
    else if (context->nnz <= AFFORDABLE_NNZ[0])
        set_precond(context, plan, CGSOLVE_PRECOND_ILU);
    else
        return false;
    return true;
}

// To a method whose residual can't grow. MINRES would confine a factorisation to be definite.
static bool steady_method(const SolveContext *context, Plan *plan) {
    if (context->options->method != CGSOLVE_METHOD_AUTO || plan->method == CGSOLVE_METHOD_GMRES)
        return false;
    const bool minres = context->facts->nearly_symmetric && plan->method != CGSOLVE_METHOD_MINRES &&
                        plan->precond != CGSOLVE_PRECOND_ILU;
    set_method(context, plan, minres ? CGSOLVE_METHOD_MINRES : CGSOLVE_METHOD_GMRES);
    return true;
}

// Only as a last resort, and not where the user chose both the method and the preconditioner.
static bool lengthen_restart(const SolveContext *context, const Attempt *last, Plan *plan) {
    const cgsolve_options *options = context->options;
    const bool chosen = options->method != CGSOLVE_METHOD_AUTO && options->precond != CGSOLVE_PRECOND_AUTO;
    const int longer = restart_within(context, LONG_RESTART);
    const bool restarts_hurt = last->iterations >= 2 * (int64_t)plan->restart;
    if (chosen || plan->method != CGSOLVE_METHOD_GMRES || !restarts_hurt || plan->restart >= longer)
        return false;
    plan->restart = longer;
    return true;
}

// CG stays while nothing speaks against it. The last factorisation pivots, in case the matrix is indefinite
// after all.
static void suit_method_to_precond(const SolveContext *context, const Attempt *last, Plan *plan) {
    const bool keeps_cg = plan->method == CGSOLVE_METHOD_CG && last->reason != CGSOLVE_INDEFINITE &&
                          plan->ilu_effort < MOST_ILU_EFFORT;
    if (context->options->method == CGSOLVE_METHOD_AUTO && !keeps_cg)
        set_method(context, plan, CGSOLVE_METHOD_GMRES);
}

// Whether the fault may lie with the method alone, and finding out is cheaper than a new preconditioner.
static bool worth_keeping_precond(const SolveContext *context, const Attempt *last) {
    if (last->plan.precond == CGSOLVE_PRECOND_ILU)
        return false;
    return last->reason == CGSOLVE_INDEFINITE ||
           (last->plan.method == CGSOLVE_METHOD_BICGSTAB && context->nnz >= LARGE_NNZ);
}

// A better preconditioner gains at most a little against rounding. It gets one chance where that is cheap.
static bool rounding_bars_the_way(const SolveContext *context, const Attempt *last) {
    return last->at_rounding_level && (context->nnz >= LARGE_NNZ || last->kept_factors ||
                                       (last > context->attempts && last[-1].at_rounding_level &&
                                        last[-1].plan.precision == last->plan.precision));
}

static bool plan_after(const SolveContext *context, const Attempt *last, Plan *next) {
    *next = last->plan;
    if (follow_lost_symmetry(context, next))
        return true;
    if (next->precision == CGSOLVE_PRECISION_MIXED) {
        next->precision = CGSOLVE_PRECISION_DOUBLE;
        return true;
    }
    const bool method_is_wrong =
        last->reason == CGSOLVE_INDEFINITE && context->options->method != CGSOLVE_METHOD_AUTO;
    if (method_is_wrong || rounding_bars_the_way(context, last))
        return false;
    if (worth_keeping_precond(context, last) && steady_method(context, next))
        return true;
    if (strengthen_precond(context, next)) {
        suit_method_to_precond(context, last, next);
        return true;
    }
    return steady_method(context, next) || lengthen_restart(context, last, next);
}

// Factors that an earlier solve climbed to cost nothing, and lower efforts than theirs have failed already.
static Plan with_kept_factors(const SolveContext *context, Plan plan) {
    const Plan *kept = context->factored;
    const bool suits = kept && plan.precond == CGSOLVE_PRECOND_ILU && plan.precision == kept->precision &&
                       plan.ilu_effort <= kept->ilu_effort;
    return suits ? *kept : plan;
}

Plan opening_plan(const SolveContext *context) {
    return with_kept_factors(context, first_plan(context));
}

bool next_plan(const SolveContext *context, Plan *next) {
    const Attempt *last = &context->attempts[context->attempt_count - 1];
    if (!plan_after(context, last, next))
        return false;
    if (last->plan.precond != CGSOLVE_PRECOND_ILU)
        *next = with_kept_factors(context, *next);
    return true;
}

// On a mesh the residual may rise, or stay level, until the iterations have crossed it. That takes about the
// root of the rows in 2-D, and less in 3-D.
int64_t next_review(const Plan *plan, int64_t rows, int64_t iterations) {
    const int64_t crossing = (int64_t)sqrt((double)rows);
    const int64_t first = is_strong(plan) ? max64(100, crossing / 2) : max64(1000, 4 * crossing);
    return max64(max64(first, 2 * (int64_t)plan->restart), 2 * iterations);
}

static double lowest(const double *values, int64_t first, int64_t last) {
    double low = INFINITY;
    for (int64_t i = first; i <= last; i++)
        low = fmin(low, values[i]);
    return low;
}

// At the pace of the second half so far. CG and MINRES lower another norm while this one rises at first, so
// their first quarter is left out. BiCGSTAB has to beat all that went before, or its noise would pass for
// progress.
static double iterations_to_go(const Plan *plan, const double *residual, int64_t iterations, double goal) {
    const int64_t half = iterations / 2, first = plan->method == CGSOLVE_METHOD_BICGSTAB ? 0 : half / 2;
    const double then = lowest(residual, first, half), now = lowest(residual, half, iterations);
    return now < then ? (double)half * log(now / goal) / log(then / now) : INFINITY;
}

// How many iterations an attempt may take in all. It grows with the system, as the cost of moving on does.
static double patience(const SolveContext *context, const Plan *plan, const Plan *next) {
    const double first_review = (double)next_review(plan, context->rows, 0);
    const bool minres_is_next =
        next->method == CGSOLVE_METHOD_MINRES && plan->method == CGSOLVE_METHOD_BICGSTAB;
    if (next->ilu_effort > plan->ilu_effort || minres_is_next)
        return 5 * first_review;
    return (is_strong(plan) || context->nnz >= LARGE_NNZ ? 32 : 10) * first_review;
}

// The user's limit is shared by all attempts. The factor allows for convergence that speeds up.
static bool overruns_limit(const SolveContext *context, int64_t iterations, double to_go) {
    int64_t left = context->options->max_iterations - iterations;
    for (int i = 0; i + 1 < context->attempt_count; i++)
        left -= context->attempts[i].iterations;
    return context->options->max_iterations >= 0 && to_go > 4 * (double)left && left >= iterations / 2;
}

// With the same preconditioner, another method searches the space that CG or MINRES would have, from scratch.
static bool only_starts_over(const SolveContext *context, const Plan *plan, const Plan *next) {
    return method_of(plan->method)->needs_symmetry && context->facts->symmetric &&
           next->precond == plan->precond && next->precond != CGSOLVE_PRECOND_ILU &&
           next->precision == plan->precision;
}

bool getting_nowhere(const SolveContext *context, const double *residual, int64_t iterations, double goal) {
    const Attempt running = {.plan = context->attempts[context->attempt_count - 1].plan,
                             .reason = CGSOLVE_STAGNATED,
                             .iterations = iterations};
    const double to_go = iterations_to_go(&running.plan, residual, iterations, goal);
    const double spent = (double)iterations;
    Plan next;
    if (plan_after(context, &running, &next) && !only_starts_over(context, &running.plan, &next))
        return to_go > fmax(patience(context, &running.plan, &next) - spent, spent / 2) ||
               overruns_limit(context, iterations, to_go);
    // With nothing left to try, what the user asked for runs to its limit. Our own choice ends where it
    // plainly won't arrive.
    const bool our_choice = context->attempt_count > 1 &&
                            (context->options->precond == CGSOLVE_PRECOND_AUTO || is_strong(&running.plan));
    return our_choice && to_go > fmax(20000, 64 * spent);
}
