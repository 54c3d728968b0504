// The advice never suggests what has been tried, or what can't help.
#include "solver/auto/advice.h"

#include <stdio.h>

#include "runtime/scalar_text.h"
#include "solver/auto/candidates.h"
#include "solver/auto/forecast.h"
#include "solver/methods/method.h"

// After a success, a plan is worth a line if it would be so many times faster, and save so many seconds.
static const double WORTH_TELLING = 1.5, WORTH_SAVING = 0.05;

// What `auto` would choose with no flags. After a success it is priced for the whole solve.
static bool unhindered_choice(const SolveContext *context, Candidate *choice) {
    cgsolve_options options = *context->options;
    options.method = CGSOLVE_METHOD_AUTO;
    options.precond = CGSOLVE_PRECOND_AUTO;
    options.ilu_effort = -1;
    SolveContext unhindered = *context;
    unhindered.options = &options;
    Attempt last = *last_attempt_of(context);
    if (last.reason == CGSOLVE_CONVERGED) {
        last.pace.digits_left = last.pace.digits;
        unhindered.attempts = &last;
        unhindered.attempt_count = 1;
    }
    const Candidates all = list_candidates(&unhindered);
    Candidates fresh = {0};
    for (int i = 0; i < all.count; i++)
        if (is_strong(all.item[i].plan.precond) && !precond_was_tried(context, all.item[i].plan.precond))
            fresh.item[fresh.count++] = all.item[i];
    const Candidate *best = cheapest(&unhindered, &fresh);
    if (best)
        *choice = *best;
    return best;
}

static const char *flags_for(const Plan *plan) {
    if (plan->precond == CGSOLVE_PRECOND_ILU)
        return method_of(plan->method)->needs_symmetry ? "try --precond ilu"
                                                       : "try --method gmres --precond ilu";
    return plan->precond == CGSOLVE_PRECOND_AMG ? "try --precond amg" : "try --precond schur";
}

// Only the caller vouches for that, and "symmetric" is easily meant the other way.
static bool took_operator_as_hermitian(const SolveContext *context) {
    return context->matrix_free && context->facts->is_complex && is_nearly_hermitian(context->facts);
}

static void write_faster_choice(const SolveContext *context, char *text, size_t size) {
    const Attempt *last = last_attempt_of(context);
    Candidate choice;
    text[0] = 0;
    if (context->lacks_rotations)
        snprintf(text, size,
                 "the unknowns come in nodes: if this is elasticity, --coordinates would give multigrid the "
                 "rotations, which saves about half the iterations or more");
    if (took_operator_as_hermitian(context) && !method_of(last->plan.method)->needs_symmetry &&
        context->attempt_count > 1)
        snprintf(text, size,
                 "the operator doesn't seem Hermitian: if it is complex symmetric, try --method cocg");
    if (context->matrix_free || is_strong(last->plan.precond) || !unhindered_choice(context, &choice) ||
        choice.uncounted)
        return;
    const double taken = (double)last->iterations * attempt_cost(context, last).iteration;
    const double promised = choice.cost.setup + choice.iterations * choice.cost.iteration;
    if (taken < WORTH_TELLING * promised || taken < promised + WORTH_SAVING)
        return;
    snprintf(text, size, "%s would likely be faster: %s",
             choice.plan.precond == CGSOLVE_PRECOND_AMG ? "multigrid" : "a stronger preconditioner",
             flags_for(&choice.plan));
}

// The climb may have gone back to Jacobi since. Where it never factorised, this is the last plan.
static const Plan *latest_factorisation(const SolveContext *context) {
    for (int i = context->attempt_count - 1; i >= 0; i--)
        if (context->attempts[i].plan.precond == CGSOLVE_PRECOND_ILU)
            return &context->attempts[i].plan;
    return &last_attempt_of(context)->plan;
}

static const char *stronger_choice(const SolveContext *context, const Attempt *last) {
    const Plan *plan = latest_factorisation(context);
    Candidate choice;
    if (last->plan.precond == CGSOLVE_PRECOND_CALLBACK)
        return method_of(last->plan.method)->flexible
                   ? "try a stronger preconditioner, or a longer --restart"
                   : "try a stronger preconditioner, or --method fgmres if yours varies";
    if (context->matrix_free)
        return "pass a preconditioner, or the matrix's entries";
    if (last->plan.precond != CGSOLVE_PRECOND_ILU && unhindered_choice(context, &choice))
        return flags_for(&choice.plan);
    if (plan->ilu_effort < MOST_ILU_EFFORT)
        return plan->precond == CGSOLVE_PRECOND_ILU
                   ? "try a higher --ilu-effort, which takes more time and memory"
                   : "try --precond ilu with a high --ilu-effort, which takes more time and memory";
    if (!method_of(plan->method)->has_basis)
        return "try --method gmres";
    if (plan->precision == CGSOLVE_PRECISION_SINGLE)
        return "try --precision double";
    if (context->hardware.other_ranks)
        return "try fewer ranks or one process, since ILU factorises only each rank's own block";
    return "the matrix may be singular, with a b that no x fits: check the system, or use a direct solver";
}

// The part of the line before the stronger choice.
static const char *diagnosis(cgsolve_reason reason) {
    switch (reason) {
    case CGSOLVE_MAX_ITERATIONS:
        return "raise --maxiter if the residual was still falling; otherwise";
    case CGSOLVE_DIVERGED:
        return "the residual grew, as it does where the system has no solution;";
    case CGSOLVE_BREAKDOWN:
        return "the method broke down;";
    case CGSOLVE_NOT_FINITE:
        return "a value overflowed, so rescale the system; otherwise";
    default:
        return "the residual stopped falling;";
    }
}

// The whole line, where a stronger choice is beside the point. NULL otherwise.
static const char *plain_advice(const SolveContext *context, const Attempt *last) {
    if (last->reason == CGSOLVE_INTERRUPTED)
        return "pass this x as --x0 to go on";
    if (method_of(last->plan.method)->needs_symmetry && !context->facts->nearly_symmetric)
        return "the new values aren't symmetric: use --method bicgstab or gmres";
    if (last->reason == CGSOLVE_MAX_ITERATIONS && context->options->tol == 0 && context->options->atol == 0)
        return "a tolerance of 0 runs every iteration: give a --tol above 0 to stop at a solution";
    if (took_operator_as_hermitian(context) && !last->at_rounding_level)
        return "the operator was taken as Hermitian: if it is complex symmetric, try --method cocg; "
               "otherwise try --method gmres";
    if (last->reason == CGSOLVE_INDEFINITE && last->plan.precision == CGSOLVE_PRECISION_SINGLE)
        return "the matrix isn't definite in single precision: try --precision double, or --method minres";
    if (last->reason == CGSOLVE_INDEFINITE && last->plan.precond == CGSOLVE_PRECOND_CALLBACK)
        return "the matrix or the preconditioner isn't definite: try --method gmres";
    if (last->reason == CGSOLVE_INDEFINITE)
        return "the matrix isn't definite: try --method minres";
    if (!last->at_rounding_level && seemed_singular(context))
        return "the matrix seems singular, with a b that no x fits, and this x is near a least-squares "
               "solution: check b and the boundary conditions";
    if (!last->at_rounding_level)
        return NULL;
    if (last->plan.precision == CGSOLVE_PRECISION_SINGLE)
        return "single precision can't reach this tolerance here: loosen --tol, or use --precision mixed";
    return "rounding in A x is as large as the residual: loosen --tol, or check whether the matrix is "
           "singular";
}

void write_advice(const SolveContext *context, char *text, size_t size) {
    const Attempt *last = &context->attempts[context->attempt_count - 1];
    const char *plain = plain_advice(context, last);
    if (last->reason == CGSOLVE_CONVERGED)
        write_faster_choice(context, text, size);
    else if (context->net_source.least_residual > 0 && last->reason != CGSOLVE_INTERRUPTED)
        snprintf(
            text, size,
            "there is no solution: the matrix is singular, with rows and columns that sum to zero, but b "
            "doesn't sum to zero; subtract its mean, %s, or fix a boundary value%s",
            scalar_text(context->net_source.mean, 3).text,
            last->seems_singular ? "; this x is near a least-squares solution" : "");
    else if (plain)
        snprintf(text, size, "%s", plain);
    else
        snprintf(text, size, "%s %s", diagnosis(last->reason), stronger_choice(context, last));
}

static const char *reason_for(const SolveContext *context, const Plan *plan) {
    const CsrFacts *facts = context->facts;
    if (plan->precond == CGSOLVE_PRECOND_AMG)
        return "large, and like a diffusion or an elasticity problem";
    if (plan->precond == CGSOLVE_PRECOND_ILU)
        return facts->zero_diagonals > facts->empty_rows ? "Jacobi can do little with zeros on the diagonal"
                                                         : "the diagonal is too weak for Jacobi";
    if (plan->precond == CGSOLVE_PRECOND_SCHUR)
        return "a saddle point, whose constraints are the rows with a zero diagonal";
    if (!facts->nearly_symmetric)
        return "not symmetric, but Jacobi should finish before anything stronger is set up";
    if (facts->unconjugated)
        return "complex symmetric; if that is slow, auto moves on";
    if (facts->has_imaginary_parts)
        return seems_definite(context) ? "Hermitian, and perhaps definite; if that is slow, auto moves on"
                                       : "Hermitian but indefinite; if that is slow, auto moves on";
    return seems_definite(context) ? "symmetric, and perhaps definite; if that is slow, auto moves on"
                                   : "symmetric but indefinite; if that is slow, auto moves on";
}

Suggestion suggest_plan(const SolveContext *context) {
    Candidates all = list_candidates(context);
    const Plan first = first_plan(context);
    Candidate *staying = &all.item[all.count++];
    *staying =
        (Candidate){.plan = first,
                    .cost = plan_cost(context, &first, incomplete_factors_cost(context, first.ilu_effort)),
                    .iterations = expected_iterations(context, &first)};
    const Plan best = cheapest(context, &all)->plan;
    return (Suggestion){best, reason_for(context, &best)};
}
