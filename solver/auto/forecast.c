#include "solver/auto/forecast.h"

// On a mesh, CG's residual is still above its start after a third of the iterations. So a level residual
// promises so many times the iterations so far, and more where the matrix or the caller's hints agree.
static const double HORIZON = 4, HORIZON_ON_MESH = 8, HORIZON_WITH_HINTS = 16;

// The shares of the rows from which a matrix counts as dominant, and as balanced.
static const double MOSTLY_DOMINANT = 0.75, MOSTLY_BALANCED = 0.5;

// No mesh has a row so many times longer than the mean. A graph with such hubs is crossed in a few steps.
static const double HUB_LENGTH = 50;

// What Jacobi needs on a small or shallow problem, and where the diagonal is no guide to the matrix.
static const double FEW_ITERATIONS = 50, ENDLESS_ITERATIONS = 20000;

// Saddle points have fewer constraints than unknowns.
static const double MOST_CONSTRAINTS = 0.5;

static bool is_dominant(const SolveContext *context) {
    return context->facts->dominant_rows >= MOSTLY_DOMINANT * (double)context->rows;
}

// A constant is nearly a null vector, as multigrid supposes unless it is told of others.
static bool is_balanced(const SolveContext *context) {
    return context->facts->balanced_rows >= MOSTLY_BALANCED * (double)context->rows;
}

static int64_t constraints(const SolveContext *context) {
    return context->facts->zero_diagonals - context->facts->empty_rows;
}

bool seems_definite(const SolveContext *context) {
    for (int i = 0; i < context->attempt_count; i++)
        if (context->attempts[i].reason == CGSOLVE_INDEFINITE)
            return false;
    return is_nearly_hermitian(context->facts) && diagonal_is_one_signed(context->facts);
}

bool seemed_singular(const SolveContext *context) {
    for (int i = 0; i < context->attempt_count; i++)
        if (context->attempts[i].seems_singular)
            return true;
    return false;
}

bool seems_saddle_point(const SolveContext *context) {
    const CsrFacts *facts = context->facts;
    const bool leading_block_fits = (facts->positive_diagonals == 0 || facts->negative_diagonals == 0) &&
                                    (facts->nearly_symmetric || is_balanced(context));
    if (facts->has_imaginary_parts)
        return false;
    return context->has_constraints ||
           (constraints(context) > 0 &&
            (double)constraints(context) < MOST_CONSTRAINTS * (double)context->rows && leading_block_fits);
}

bool suits_multigrid(const SolveContext *context) {
    const CsrFacts *facts = context->facts;
    return !facts->has_imaginary_parts &&
           (facts->nearly_symmetric ? seems_definite(context) : diagonal_is_one_signed(facts)) &&
           (context->has_near_null || is_dominant(context) || is_balanced(context));
}

static Reduction multigrid_reduction(const SolveContext *context) {
    if (!suits_multigrid(context))
        return MULTIGRID_AS_SMOOTHER;
    if (!context->facts->nearly_symmetric)
        return is_dominant(context) ? MULTIGRID_ON_UPWINDING : MULTIGRID_ON_CONVECTION;
    return is_dominant(context)     ? MULTIGRID_ON_DIFFUSION
           : context->has_near_null ? MULTIGRID_WITH_NEAR_NULL
                                    : MULTIGRID_ON_ELEMENTS;
}

static Reduction ilu_reduction(const SolveContext *context, int effort) {
    const Reduction least = seems_definite(context)            ? ILU_ON_DEFINITE
                            : context->facts->nearly_symmetric ? ILU_ON_INDEFINITE
                                                               : ILU_ON_NONSYMMETRIC;
    const double gain =
        fmin(pow(EFFORT_GAIN, effort), context->hardware.other_ranks ? MOST_GAIN_ON_BLOCKS : INFINITY);
    return (Reduction){least.gain * gain, fmax(least.least / gain, COMPLETE_FACTORS_ITERATIONS)};
}

static Reduction reduction_by_application(const SolveContext *context, const Plan *plan) {
    if (plan->precond == CGSOLVE_PRECOND_ILU)
        return ilu_reduction(context, plan->ilu_effort);
    if (plan->precond == CGSOLVE_PRECOND_AMG)
        return multigrid_reduction(context);
    return is_balanced(context) || context->has_constraints ? SCHUR_ON_STOKES : SCHUR_ON_OTHERS;
}

// BiCGSTAB applies M twice, but only with a strong one does that halve its iterations.
Reduction reduction_of(const SolveContext *context, const Plan *plan) {
    if (!is_strong(plan->precond))
        return (Reduction){plan->restart ? 1 / RESTART_PENALTY : 1, 0};
    const Reduction each = reduction_by_application(context, plan);
    return plan->method == CGSOLVE_METHOD_BICGSTAB ? (Reduction){2 * each.gain, each.least / 2} : each;
}

double prior_iterations(const SolveContext *context) {
    const CsrFacts *facts = context->facts;
    if (!facts->nearly_symmetric && !is_dominant(context) && !is_balanced(context))
        return ENDLESS_ITERATIONS;
    const double rows = (double)context->rows, mean_row = fmax((double)context->nnz / rows, 1);
    const bool has_hubs = (double)facts->longest_row > HUB_LENGTH * mean_row;
    const double mesh = fmax(has_hubs ? 0 : MESH_ITERATIONS * cbrt(rows / mean_row), FEW_ITERATIONS);
    const bool hard = context->has_near_null || !diagonal_is_one_signed(facts) ||
                      (facts->nearly_symmetric && !seems_definite(context));
    return (hard ? HARD_MESH_FACTOR : is_dominant(context) ? 1 : UNSTRUCTURED_FACTOR) * mesh;
}

static double lowest(const double *values, int64_t first, int64_t last) {
    double low = INFINITY;
    for (int64_t i = first; i <= last; i++)
        low = fmin(low, values[i]);
    return low;
}

static double iterations_per_digit(int64_t iterations, double from, double to) {
    return to < from ? (double)iterations / log10(from / to) : INFINITY;
}

// The recent rate is that of the second half. CG and MINRES lower another norm while this one rises at first,
// so their first quarter is left out. BiCGSTAB has to beat all that went before, or its noise would pass for
// progress.
Pace measure_pace(const Plan *plan, const double *residual, int64_t iterations, double goal) {
    const int64_t half = iterations / 2, first = plan->method == CGSOLVE_METHOD_BICGSTAB ? 0 : half / 2;
    const double then = lowest(residual, first, half), now = lowest(residual, half, iterations);
    const double best = lowest(residual, 0, iterations);
    const double recent = iterations_per_digit(iterations - half, then, now);
    return (Pace){.digits = fmax(log10(residual[0] / goal), 1),
                  .digits_left = fmax(log10(best / goal), 0),
                  .to_go = now > goal ? recent * log10(now / goal) : 0,
                  .per_digit = fmax(recent, iterations_per_digit(iterations, residual[0], best))};
}

double horizon(const SolveContext *context, const Plan *plan, int64_t iterations) {
    const double done = (double)iterations;
    const double last_time = USUAL_DIGITS * context->experience.per_digit[plan->precond] - done;
    const double most = context->has_near_null ? HORIZON_WITH_HINTS : HORIZON_ON_MESH;
    const double prior = is_strong(plan->precond) ? 0 : fmin(prior_iterations(context) - done, most * done);
    return fmax(HORIZON * done, fmax(prior, last_time));
}

double iterations_to_go(const SolveContext *context, const Attempt *attempt) {
    return fmin(attempt->pace.to_go, horizon(context, &attempt->plan, attempt->iterations));
}

// Jacobi's iterations for each digit, as the hardest attempt so far suggests. A failure shows that the
// matrix is no easier than its kind.
static double difficulty(const SolveContext *context) {
    double most = 0;
    for (int i = 0; i < context->attempt_count; i++) {
        const Attempt *attempt = &context->attempts[i];
        const double total = (double)attempt->iterations + iterations_to_go(context, attempt);
        most = fmax(most, total * reduction_of(context, &attempt->plan).gain / attempt->pace.digits);
        if (!attempt->overtaken && attempt->reason != CGSOLVE_CONVERGED)
            most = fmax(most, prior_iterations(context) / USUAL_DIGITS);
    }
    return context->attempt_count ? most : prior_iterations(context) / USUAL_DIGITS;
}

double expected_iterations(const SolveContext *context, const Plan *plan) {
    const Reduction reduction = reduction_of(context, plan);
    const double digits =
        context->attempt_count ? fmax(last_attempt_of(context)->pace.digits_left, 1) : USUAL_DIGITS;
    const bool learnt = is_strong(plan->precond) && plan->ilu_effort == 0;
    const double last_time = learnt ? context->experience.per_digit[plan->precond] : 0;
    return digits *
           fmax(fmax(difficulty(context) / reduction.gain, reduction.least / USUAL_DIGITS), last_time);
}

double iterations_with_complete_factors(const SolveContext *context, Plan plan) {
    plan.ilu_effort = MOST_ILU_EFFORT;
    return context->hardware.other_ranks ? expected_iterations(context, &plan) : COMPLETE_FACTORS_ITERATIONS;
}
