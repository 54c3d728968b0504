// The line on what to try next. It never suggests what has been tried, or what can't help.
#include <stdio.h>

#include "solver/auto/strategy.h"
#include "solver/methods/method.h"

// Multigrid's set-up and its few dozen cycles cost about as much as some hundreds of Jacobi iterations.
enum { MULTIGRID_PAYS_FROM = 500 };

static bool tried(const SolveContext *context, cgsolve_precond precond) {
    for (int i = 0; i < context->attempt_count; i++)
        if (context->attempts[i].plan.precond == precond)
            return true;
    return false;
}

static bool seemed_singular(const SolveContext *context) {
    for (int i = 0; i < context->attempt_count; i++)
        if (context->attempts[i].seems_singular)
            return true;
    return false;
}

static bool multigrid_would_pay(const SolveContext *context, const Attempt *last) {
    return last->iterations >= MULTIGRID_PAYS_FROM && suits_multigrid(context) &&
           !tried(context, CGSOLVE_PRECOND_AMG);
}

static const char *stronger_choice(const SolveContext *context, const Attempt *last) {
    const Plan *plan = &last->plan;
    if (multigrid_would_pay(context, last))
        return "try --precond amg";
    if (plan->precond != CGSOLVE_PRECOND_ILU)
        return plan->method == CGSOLVE_METHOD_CG ? "try --precond ilu" : "try --method gmres --precond ilu";
    if (plan->ilu_effort < MOST_ILU_EFFORT)
        return "try a higher --ilu-effort, which takes more time and memory";
    if (plan->method != CGSOLVE_METHOD_GMRES)
        return "try --method gmres";
    if (plan->precision == CGSOLVE_PRECISION_SINGLE)
        return "try --precision double";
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
    if (last->reason == CGSOLVE_CONVERGED)
        return multigrid_would_pay(context, last) ? "multigrid would likely be faster: try --precond amg"
                                                  : "";
    if (last->reason == CGSOLVE_INTERRUPTED)
        return "pass this x as --x0 to go on";
    if (method_of(last->plan.method)->needs_symmetry && !context->facts->nearly_symmetric)
        return "the new values aren't symmetric: use --method bicgstab or gmres";
    if (last->reason == CGSOLVE_MAX_ITERATIONS && context->options->tol == 0 && context->options->atol == 0)
        return "a tolerance of 0 runs every iteration: give a --tol above 0 to stop at a solution";
    if (last->reason == CGSOLVE_INDEFINITE && last->plan.precision == CGSOLVE_PRECISION_SINGLE)
        return "the matrix isn't definite in single precision: try --precision double, or --method minres";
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
    if (plain)
        snprintf(text, size, "%s", plain);
    else
        snprintf(text, size, "%s %s", diagnosis(last->reason), stronger_choice(context, last));
}
