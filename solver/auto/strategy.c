#include "solver/auto/strategy.h"

#include "solver/auto/forecast.h"
#include "solver/methods/method.h"

enum { LONG_RESTART = 200 };

// A pace takes so many iterations to show. Later reviews are each a quarter further on.
enum { FIRST_REVIEW = 16, REVIEWS_PER_DOUBLING = 4 };

// The share of a solve that its reviews may take.
static const double REVIEWS_SHARE = 0.02;

// Staying must cost so many times as much as a candidate: forecasts are rough, and Krylov methods speed up.
// The pace of an attempt that was left early flatters it, so going back takes more.
static const double MARGIN = 1.25, MARGIN_TO_GO_BACK = 2;

// Counting the fill may be for nothing, so it waits until the solve has cost so many times as much. It waits
// longer for CG on a definite matrix and for a strong preconditioner, which are likely to arrive.
static const double COUNT_AFTER = 1, COUNT_AFTER_IF_PROMISING = 2;

// An attempt is hopeless where its pace promises so many times the iterations so far: while there is
// something else to try, where there isn't, and once the climb's budget is spent. The last spares CG on a
// definite matrix.
static const double PATIENCE = 32, LAST_PATIENCE = 64, SPENT_PATIENCE = 1;

// Nor is it given up for a plan whose set-up costs so many times what the solve has so far.
static const double DEAREST_SETUP = 4;

// The climb's budget: some seconds, Jacobi's iterations, and solves with the cheapest factors. On a large
// mesh the iterations are so many times what it usually needs. A matrix that seems singular gets a share of
// it all.
static const double BUDGET_SECONDS = 0.5, BUDGET_ITERATIONS = 5000, BUDGET_FACTORISATIONS = 2;
static const double BUDGET_ON_MESH = 10, BUDGET_IF_SINGULAR = 0.25;

// Against rounding, a better preconditioner gains little. It gets one chance if that takes at most so long.
static const double ROUNDING_CHANCE_SECONDS = 0.5;

Plan opening_plan(const SolveContext *context) {
    const Plan plan = first_plan(context), *kept = context->factored;
    const bool suits = kept && plan.precond == CGSOLVE_PRECOND_ILU && plan.precision == kept->precision &&
                       plan.ilu_effort <= kept->ilu_effort;
    return suits ? *kept : plan;
}

static double spent_seconds(const SolveContext *context) {
    double sum = 0;
    for (int i = 0; i < context->attempt_count; i++) {
        const Attempt *attempt = &context->attempts[i];
        const Cost cost = attempt_cost(context, attempt);
        sum += (attempt->set_up ? cost.setup : 0) + attempt->counting_cost +
               (double)attempt->iterations * cost.iteration;
    }
    return sum;
}

static bool budget_is_spent(const SolveContext *context) {
    const FactorisationCost factors = incomplete_factors_cost(context, 0);
    const bool like_mesh = context->facts->nearly_symmetric && diagonal_is_one_signed(context->facts);
    const double iterations =
        fmax(BUDGET_ITERATIONS, like_mesh ? BUDGET_ON_MESH * prior_iterations(context) : 0);
    const double budget =
        BUDGET_SECONDS + iterations * jacobi_seconds(context) +
        BUDGET_FACTORISATIONS * (factors.setup_seconds + ILU_ON_INDEFINITE.least * factors.apply_seconds);
    return spent_seconds(context) > (seemed_singular(context) ? BUDGET_IF_SINGULAR : 1) * budget;
}

static bool rounding_bars_the_way(const SolveContext *context, const Candidate *next) {
    const Attempt *last = last_attempt_of(context);
    const bool twice = last > context->attempts && last[-1].at_rounding_level &&
                       last[-1].plan.precision == last->plan.precision;
    return last->at_rounding_level &&
           (twice || last->kept_factors ||
            (next && next->cost.setup + next->iterations * next->cost.iteration > ROUNDING_CHANCE_SECONDS));
}

// Where the fault is known and the cure is cheap, prices don't matter.
static bool repair(const SolveContext *context, Plan *plan) {
    const Attempt *last = last_attempt_of(context);
    *plan = last->plan;
    if (context->options->method == CGSOLVE_METHOD_AUTO && method_of(plan->method)->needs_symmetry &&
        !context->facts->nearly_symmetric) { // by new values
        *plan = plan_with_method(context, *plan,
                                 is_strong(plan->precond) ? CGSOLVE_METHOD_GMRES : CGSOLVE_METHOD_BICGSTAB);
        return true;
    }
    if (last->stale)
        return true;
    if (plan->precision != CGSOLVE_PRECISION_MIXED || last->overtaken)
        return false;
    plan->precision = CGSOLVE_PRECISION_DOUBLE;
    return true;
}

// With no preconditioner left: a steadier method, and then a longer restart, unless the user chose both the
// method and the preconditioner.
static bool last_resort(const SolveContext *context, Plan *plan) {
    const cgsolve_options *options = context->options;
    const Attempt *last = last_attempt_of(context);
    *plan = steadier_plan(context, last->plan);
    const bool chosen = options->method != CGSOLVE_METHOD_AUTO && options->precond != CGSOLVE_PRECOND_AUTO;
    if (!chosen && last->plan.restart && last->iterations >= 2 * (int64_t)last->plan.restart)
        *plan = plan_with_restart(context, last->plan, LONG_RESTART);
    return !was_tried(context, plan);
}

// The cheapest candidate that beats staying by its margin, or NULL.
static const Candidate *overtaker(const SolveContext *context, const Candidates *all) {
    const double staying = staying_seconds(context);
    const Candidate *best = NULL;
    for (const Candidate *each = all->item; each < all->item + all->count; each++) {
        const double seconds = candidate_seconds(context, each);
        if (!each->uncounted && (each->goes_back ? MARGIN_TO_GO_BACK : MARGIN) * seconds < staying &&
            (!best || seconds < candidate_seconds(context, best)))
            best = each;
    }
    return best;
}

// A spent budget still allows one factorisation, which mends most, unless the matrix seems singular.
static bool plan_after_failure(const SolveContext *context, Plan *next) {
    if (last_attempt_of(context)->reason == CGSOLVE_INDEFINITE &&
        context->options->method != CGSOLVE_METHOD_AUTO)
        return false;
    Candidates all = list_candidates(context);
    const bool spent = budget_is_spent(context);
    if (spent) {
        const int count =
            precond_was_tried(context, CGSOLVE_PRECOND_ILU) || seemed_singular(context) ? 0 : all.count;
        all.count = 0;
        for (int i = 0; i < count; i++)
            if (all.item[i].plan.precond == CGSOLVE_PRECOND_ILU)
                all.item[all.count++] = all.item[i];
    }
    const Candidate *best = cheapest(context, &all);
    if (rounding_bars_the_way(context, best))
        return false;
    if (best)
        *next = best->plan;
    return best || (!spent && last_resort(context, next));
}

bool next_plan(const SolveContext *context, Plan *next) {
    const bool overtaken = last_attempt_of(context)->overtaken;
    if (!overtaken && context->net_source.least_residual > 0)
        return false;
    if (repair(context, next))
        return true;
    const Candidates all = list_candidates(context);
    const Candidate *faster = overtaken ? overtaker(context, &all) : NULL;
    if (faster)
        *next = faster->plan;
    return faster || plan_after_failure(context, next);
}

// On a mesh the residual may rise, or stay level, until the iterations have crossed it. That takes about the
// root of the rows in 2-D, and less in 3-D. No attempt is hopeless before then.
static int64_t crossing_iterations(const SolveContext *context, const Plan *plan) {
    const int64_t root = (int64_t)sqrt((double)context->rows);
    const int64_t least = plan->precond == CGSOLVE_PRECOND_ILU ? 100 : is_strong(plan->precond) ? 300 : 1000;
    return max64(max64(least, is_strong(plan->precond) ? root / 2 : 4 * root), 2 * (int64_t)plan->restart);
}

// A review stalls a GPU, so those that no pace could fail are left out, as are those that come too soon.
int64_t next_review(const SolveContext *context) {
    const Attempt *last = last_attempt_of(context);
    const int64_t crossing = crossing_iterations(context, &last->plan);
    const Candidates all = list_candidates(context);
    double least_setup = INFINITY;
    for (int i = 0; i < all.count; i++)
        least_setup = fmin(least_setup, all.item[i].cost.setup);
    const double solves = 1 + (double)later_solves(context);
    const double iteration = solves * attempt_cost(context, last).iteration,
                 repaying = least_setup / iteration;
    const double soonest = (double)last->iterations + review_seconds(context) / (REVIEWS_SHARE * iteration);
    int64_t at = last->iterations;
    do
        at = max64(FIRST_REVIEW, at + at / REVIEWS_PER_DOUBLING);
    while (at < crossing &&
           ((double)at < soonest || (double)at + horizon(context, &last->plan, at) < repaying));
    return last->iterations < crossing ? min64(at, crossing) : at;
}

// The user's limit is shared by all attempts. The factor allows for convergence that speeds up.
static bool overruns_limit(const SolveContext *context) {
    const Attempt *last = last_attempt_of(context);
    int64_t left = context->options->max_iterations;
    for (int i = 0; i < context->attempt_count; i++)
        left -= context->attempts[i].iterations;
    return context->options->max_iterations >= 0 && last->pace.to_go > 4 * (double)left &&
           left >= last->iterations / 2;
}

// With the same preconditioner, another method searches the space that CG or MINRES would have, from scratch.
static bool only_starts_over(const SolveContext *context, const Plan *next) {
    const Attempt *last = last_attempt_of(context);
    const Plan *plan = &last->plan;
    return method_of(plan->method)->needs_symmetry && context->facts->symmetric &&
           !context->facts->unconjugated && !last->stale && next->precond == plan->precond &&
           next->precond != CGSOLVE_PRECOND_ILU && next->precision == plan->precision;
}

static bool successor_is_too_dear(const SolveContext *context) {
    const Candidates all = list_candidates(context);
    const Candidate *best = cheapest(context, &all);
    return best && best->cost.setup > DEAREST_SETUP * spent_seconds(context);
}

static bool is_hopeless(const SolveContext *context) {
    const Attempt *last = last_attempt_of(context);
    if (last->iterations < crossing_iterations(context, &last->plan))
        return false;
    const double promised = last->pace.to_go / (double)last->iterations;
    const bool impatient = budget_is_spent(context) && !seems_definite(context);
    Plan next;
    const bool has_successor = repair(context, &next) || last->plan.precision == CGSOLVE_PRECISION_MIXED ||
                               (plan_after_failure(context, &next) && !only_starts_over(context, &next));
    if (has_successor)
        return (promised > (impatient ? SPENT_PATIENCE : PATIENCE) &&
                (impatient || !successor_is_too_dear(context))) ||
               overruns_limit(context);
    // What the user asked for runs to its limit. Our own choice ends where it plainly won't arrive.
    const bool our_choice =
        context->attempt_count > 1 &&
        (context->options->precond == CGSOLVE_PRECOND_AUTO || is_strong(last->plan.precond));
    return our_choice && promised > (impatient ? SPENT_PATIENCE : LAST_PATIENCE);
}

// The factorisation that would beat both staying and `faster`, if it turned out complete and as cheap as any.
static const Candidate *worth_counting(const SolveContext *context, const Candidates *all,
                                       const Candidate *faster) {
    const bool promising = seems_definite(context) || is_strong(last_attempt_of(context)->plan.precond);
    const double wait = promising ? COUNT_AFTER_IF_PROMISING : COUNT_AFTER;
    const double solves = 1 + (double)later_solves(context);
    if (!faster && solves * spent_seconds(context) < wait * counting_seconds(context))
        return NULL;
    const double rival = faster ? candidate_seconds(context, faster) : staying_seconds(context) / MARGIN;
    for (const Candidate *each = all->item; each < all->item + all->count; each++) {
        Candidate at_best = *each;
        at_best.iterations = iterations_with_complete_factors(context, each->plan);
        if (each->uncounted && candidate_seconds(context, &at_best) < rival)
            return each;
    }
    return NULL;
}

bool counts_before_next_plan(const SolveContext *context, Plan *counted) {
    const Candidates all = list_candidates(context);
    const Candidate *best = cheapest(context, &all);
    const bool setup_at_stake =
        best && is_strong(best->plan.precond) && best->plan.precond != CGSOLVE_PRECOND_ILU;
    Plan next;
    if (last_attempt_of(context)->overtaken || !setup_at_stake || !next_plan(context, &next) ||
        next.precond != best->plan.precond)
        return false;
    const Candidate *uncounted = worth_counting(context, &all, best);
    if (uncounted)
        *counted = uncounted->plan;
    return uncounted;
}

// The caller has asked that new values build nothing, so only a failure does.
static bool is_kept(const SolveContext *context) {
    return context->options->keep_precond && context->experience.value_changes > 0 &&
           context->attempt_count == 1 && is_strong(context->attempts[0].plan.precond);
}

Review review_attempt(const SolveContext *context) {
    const Attempt *last = last_attempt_of(context);
    const bool auto_ends_it =
        context->options->method == CGSOLVE_METHOD_AUTO && context->options->precond == CGSOLVE_PRECOND_AUTO;
    if (auto_ends_it && context->net_source.least_residual > 0 && last->pace.digits_left == 0)
        return (Review){.verdict = VERDICT_HOPELESS};
    const Candidates all = is_kept(context) ? (Candidates){0} : list_candidates(context);
    const Candidate *faster = context->attempt_count < MAX_ATTEMPTS ? overtaker(context, &all) : NULL;
    const Candidate *uncounted = worth_counting(context, &all, faster);
    if (uncounted)
        return (Review){VERDICT_COUNT_FILL, uncounted->plan};
    if (faster)
        return (Review){VERDICT_OVERTAKEN, faster->plan};
    return (Review){.verdict = is_hopeless(context) ? VERDICT_HOPELESS : VERDICT_GO_ON};
}
