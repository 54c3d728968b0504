#include "solver/auto/candidates.h"

#include <string.h>

#include "solver/auto/forecast.h"
#include "solver/methods/method.h"

enum { DEFAULT_RESTART = 50 };

// Of later solves, at most so many count.
enum { MOST_FUTURE_SOLVES = 32 };

// No longer set-up is started unasked, in seconds.
static const double LONGEST_SETUP = 300;

Plan plan_with_restart(const SolveContext *context, Plan plan, int restart) {
    plan.restart = (int)min64(context->options->restart ? context->options->restart : restart, context->rows);
    return plan;
}

Plan plan_with_method(const SolveContext *context, Plan plan, cgsolve_method method) {
    plan.method = context->options->method == CGSOLVE_METHOD_AUTO ? method : context->options->method;
    if (plan.method == CGSOLVE_METHOD_CG || plan.method == CGSOLVE_METHOD_COCG)
        plan.method = context->facts->unconjugated ? CGSOLVE_METHOD_COCG : CGSOLVE_METHOD_CG;
    plan.restart = 0;
    return method_of(plan.method)->has_basis ? plan_with_restart(context, plan, DEFAULT_RESTART) : plan;
}

static int least_effort(const SolveContext *context, cgsolve_precond precond) {
    return precond == CGSOLVE_PRECOND_ILU ? (int)max64(context->options->ilu_effort, 0) : 0;
}

static bool suits_cocg(const CsrFacts *facts) {
    return facts->unconjugated && facts->nearly_symmetric && facts->zero_diagonals == facts->empty_rows;
}

Plan first_plan(const SolveContext *context) {
    const cgsolve_options *options = context->options;
    const CsrFacts *facts = context->facts;
    const bool suits_cg = (is_nearly_hermitian(facts) && diagonal_is_one_signed(facts)) || suits_cocg(facts);
    const cgsolve_precond precond =
        options->precond == CGSOLVE_PRECOND_AUTO ? CGSOLVE_PRECOND_JACOBI : options->precond;
    const Plan plan = {
        .precond = precond, .precision = options->precision, .ilu_effort = least_effort(context, precond)};
    return plan_with_method(context, plan, suits_cg ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_BICGSTAB);
}

// MINRES would confine a factorisation to be definite.
Plan steadier_plan(const SolveContext *context, Plan plan) {
    if (method_of(plan.method)->has_basis)
        return plan;
    const bool minres = is_nearly_hermitian(context->facts) && plan.method != CGSOLVE_METHOD_MINRES &&
                        plan.precond != CGSOLVE_PRECOND_ILU;
    return plan_with_method(context, plan, minres ? CGSOLVE_METHOD_MINRES : CGSOLVE_METHOD_GMRES);
}

static int times_tried(const SolveContext *context, const Plan *plan) {
    int times = 0;
    for (int i = 0; i < context->attempt_count; i++)
        times += memcmp(&context->attempts[i].plan, plan, sizeof *plan) == 0;
    return times;
}

bool was_tried(const SolveContext *context, const Plan *plan) {
    return times_tried(context, plan) > 0;
}

// The highest effort so far, which is 0 for all but ILU; or -1.
static int effort_tried(const SolveContext *context, cgsolve_precond precond) {
    int most = -1;
    for (int i = 0; i < context->attempt_count; i++)
        if (context->attempts[i].plan.precond == precond)
            most = (int)max64(most, context->attempts[i].plan.ilu_effort);
    return most;
}

bool precond_was_tried(const SolveContext *context, cgsolve_precond precond) {
    return effort_tried(context, precond) >= 0;
}

// Its symmetric factors take half the work and the memory, but aren't pivoted.
static bool cocg_stays(const SolveContext *context) {
    for (int i = 0; i < context->attempt_count; i++) {
        const Attempt *attempt = &context->attempts[i];
        if (attempt->reason == CGSOLVE_BREAKDOWN ||
            (attempt->plan.precond == CGSOLVE_PRECOND_ILU && !attempt->overtaken))
            return false;
    }
    return suits_cocg(context->facts);
}

// CG stays while nothing speaks against it. The last factorisation pivots, in case the matrix is indefinite
// after all.
static Plan strong_plan(const SolveContext *context, const Plan *from, cgsolve_precond precond, int effort) {
    const Plan plan = {.precond = precond, .precision = from->precision, .ilu_effort = effort};
    if (precond == CGSOLVE_PRECOND_SCHUR) // as many products as GMRES, and no basis
        return plan_with_method(context, plan, CGSOLVE_METHOD_BICGSTAB);
    const bool cg = (seems_definite(context) || cocg_stays(context)) && effort < MOST_ILU_EFFORT;
    return plan_with_method(context, plan, cg ? CGSOLVE_METHOD_CG : CGSOLVE_METHOD_GMRES);
}

static Candidate priced(const SolveContext *context, Plan plan, FactorisationCost factors) {
    return (Candidate){.plan = plan,
                       .cost = plan_cost(context, &plan, factors),
                       .iterations = expected_iterations(context, &plan)};
}

static void offer(const SolveContext *context, Candidates *list, Candidate candidate) {
    if (candidate.cost.setup <= LONGEST_SETUP && !context->experience.unavailable[candidate.plan.precond])
        list->item[list->count++] = candidate;
}

// After BiCGSTAB or COCG, or after CG met an indefinite matrix. Otherwise the new method would only search
// the same space again.
static void offer_steadier_method(const SolveContext *context, const Plan *from, Candidates *list) {
    const Plan plan = steadier_plan(context, *from);
    const bool method_is_suspect = from->method == CGSOLVE_METHOD_BICGSTAB ||
                                   from->method == CGSOLVE_METHOD_COCG ||
                                   (from->method == CGSOLVE_METHOD_CG && !seems_definite(context));
    if (!method_is_suspect || plan.method == from->method || plan.precond == CGSOLVE_PRECOND_ILU ||
        was_tried(context, &plan))
        return;
    offer(context, list, priced(context, plan, (FactorisationCost){0}));
}

static void offer_untried(const SolveContext *context, const Plan *from, cgsolve_precond precond,
                          Candidates *list) {
    if (context->options->precond == CGSOLVE_PRECOND_AUTO && !precond_was_tried(context, precond))
        offer(context, list, priced(context, strong_plan(context, from, precond, 0), (FactorisationCost){0}));
}

// Factors that an earlier solve climbed to cost nothing, and lower efforts than theirs have failed already.
static bool offer_kept_factors(const SolveContext *context, const Plan *from, int effort, Candidates *list) {
    const Plan *kept = context->factored;
    if (!kept || kept->precision != from->precision || kept->ilu_effort < effort)
        return false;
    Candidate candidate =
        priced(context, *kept, (FactorisationCost){0, context->factorisation->cost.apply_seconds});
    if (context->factorisation->complete)
        candidate.iterations = COMPLETE_FACTORS_ITERATIONS;
    offer(context, list, candidate);
    return true;
}

// Any effort above 0 makes complete factors where the budget allows. Until the fill is counted, they are
// supposed to cost what the cheapest incomplete ones do.
static void offer_factorisations(const SolveContext *context, const Plan *from, Candidates *list) {
    const cgsolve_options *options = context->options;
    const Experience *known = &context->experience;
    const int tried = effort_tried(context, CGSOLVE_PRECOND_ILU);
    const int effort = tried < 0 ? least_effort(context, CGSOLVE_PRECOND_ILU) : tried + 1;
    const bool may_raise = options->ilu_effort < 0 && effort <= MOST_ILU_EFFORT &&
                           (!context->factorisation || context->factorisation->improvable);
    const bool allowed = options->precond == CGSOLVE_PRECOND_AUTO || options->precond == CGSOLVE_PRECOND_ILU;
    if (!allowed || (tried >= 0 && !may_raise) ||
        (tried < 0 && offer_kept_factors(context, from, effort, list)))
        return;
    Candidate candidate = priced(context, strong_plan(context, from, CGSOLVE_PRECOND_ILU, effort),
                                 incomplete_factors_cost(context, effort));
    candidate.uncounted = !known->fill_counted && options->ilu_effort < 0;
    const double complete_setup = known->complete.setup_seconds;
    if (options->ilu_effort < 0 && complete_setup > 0 && complete_setup <= context->factorisation_allowance) {
        const Plan plan = strong_plan(context, from, CGSOLVE_PRECOND_ILU, (int)max64(effort, 1));
        offer(context, list,
              (Candidate){.plan = plan,
                          .cost = plan_cost(context, &plan, known->complete),
                          .iterations = iterations_with_complete_factors(context, plan)});
        if (effort > 0)
            return;
    }
    offer(context, list, candidate);
}

// A later attempt with the same kind of preconditioner has taken its place.
static bool is_superseded(const SolveContext *context, const Attempt *attempt) {
    for (const Attempt *later = attempt + 1; later <= last_attempt_of(context); later++)
        if (later->plan.precond == attempt->plan.precond)
            return true;
    return false;
}

// Each at the pace that it showed, and once only. It must first rebuild the Krylov space that it lost, and
// the weaker preconditioner won't need fewer iterations than the stronger.
static void offer_overtaken(const SolveContext *context, Candidates *list) {
    const Attempt *last = last_attempt_of(context);
    for (const Attempt *earlier = context->attempts; earlier < last; earlier++) {
        if (!earlier->overtaken || is_superseded(context, earlier) ||
            times_tried(context, &earlier->plan) > 1)
            continue;
        const double own =
            (double)earlier->iterations + earlier->pace.per_digit * fmax(last->pace.digits_left, 1);
        const double least =
            is_strong(earlier->plan.precond) ? 0 : (double)last->iterations + iterations_to_go(context, last);
        Candidate candidate = {.plan = earlier->plan,
                               .cost = attempt_cost(context, earlier),
                               .iterations = fmax(own, least),
                               .goes_back = true};
        candidate.plan.precision = last->plan.precision;
        if (candidate.plan.method == CGSOLVE_METHOD_CG && !seems_definite(context))
            candidate.plan = steadier_plan(context, candidate.plan);
        offer(context, list, candidate);
    }
}

// The same plan with a new preconditioner, at the pace that the old one once had. Even a new one's residual
// may rise at first, so wear only shows once the iterations that it needed have passed.
static void offer_rebuild(const SolveContext *context, Candidates *list) {
    const Attempt *last = last_attempt_of(context);
    if (last->stale && context->fresh_per_digit > 0 &&
        (double)last->iterations >= context->fresh_per_digit * last->pace.digits)
        offer(context, list,
              (Candidate){.plan = last->plan,
                          .cost = attempt_cost(context, last),
                          .iterations = context->fresh_per_digit * fmax(last->pace.digits_left, 1)});
}

Candidates list_candidates(const SolveContext *context) {
    const Plan from = context->attempt_count ? last_attempt_of(context)->plan : first_plan(context);
    Candidates list = {0};
    offer_steadier_method(context, &from, &list);
    if (suits_multigrid(context))
        offer_untried(context, &from, CGSOLVE_PRECOND_AMG, &list);
    if (seems_saddle_point(context) && context->options->method != CGSOLVE_METHOD_CG)
        offer_untried(context, &from, CGSOLVE_PRECOND_SCHUR, &list);
    offer_factorisations(context, &from, &list);
    if (context->attempt_count) {
        offer_overtaken(context, &list);
        offer_rebuild(context, &list);
    }
    return list;
}

// Of so many iterations for all the digits, and of the updates that new values call for.
static double future_seconds(const SolveContext *context, const Plan *plan, Cost cost, double iterations) {
    const Experience *known = &context->experience;
    const int64_t solves = later_solves(context);
    if (solves == 0)
        return 0;
    const double changes =
        context->options->keep_precond ? 0 : fmin((double)known->value_changes / (double)solves, 1);
    const double update = !is_strong(plan->precond)              ? 0
                          : plan->precond == CGSOLVE_PRECOND_ILU ? cost.setup
                                                                 : UPDATE_OVER_SETUP * cost.setup;
    return (double)min64(solves, MOST_FUTURE_SOLVES) * (changes * update + iterations * cost.iteration);
}

double candidate_seconds(const SolveContext *context, const Candidate *candidate) {
    const Pace *pace = context->attempt_count ? &last_attempt_of(context)->pace : NULL;
    const double whole = candidate->iterations * (pace ? pace->digits / fmax(pace->digits_left, 1) : 1);
    return candidate->cost.setup + candidate->iterations * candidate->cost.iteration +
           future_seconds(context, &candidate->plan, candidate->cost, whole);
}

double staying_seconds(const SolveContext *context) {
    const Attempt *last = last_attempt_of(context);
    const Cost cost = attempt_cost(context, last);
    const double to_go = iterations_to_go(context, last);
    return to_go * cost.iteration +
           future_seconds(context, &last->plan, cost, (double)last->iterations + to_go);
}

const Candidate *cheapest(const SolveContext *context, const Candidates *candidates) {
    const Candidate *best = NULL;
    for (const Candidate *each = candidates->item; each < candidates->item + candidates->count; each++)
        if (!best || candidate_seconds(context, each) < candidate_seconds(context, best))
            best = each;
    return best;
}
