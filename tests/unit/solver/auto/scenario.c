#include "tests/unit/solver/auto/scenario.h"

#include <stdlib.h>

#include "solver/auto/forecast.h"
#include "tests/unit/test.h"

static const double H100_BANDWIDTH = 3.35e12;

Attempt *add_attempt(Climb *c, Plan plan) {
    CHECK(c->context.attempt_count < MAX_ATTEMPTS);
    Attempt *attempt = &c->attempts[c->context.attempt_count++];
    const bool complete = plan.ilu_effort > 0 && c->scenario.complete_seconds > 0;
    *attempt = (Attempt){.plan = plan,
                         .reason = CGSOLVE_STAGNATED,
                         .set_up = true,
                         .at_rounding_level = c->scenario.at_rounding_level,
                         .pace = UNKNOWN_PACE,
                         .factors = complete ? c->context.experience.complete
                                             : incomplete_factors_cost(&c->context, plan.ilu_effort)};
    return attempt;
}

void begin_climb(Climb *c, Scenario s) {
    c->scenario = s;
    cgsolve_options_init(&c->options);
    c->options.method = s.method;
    c->options.precond = s.precond;
    c->options.precision = s.precision;
    c->options.restart = s.restart;
    if (s.ilu_effort)
        c->options.ilu_effort = s.ilu_effort;
    c->facts = (CsrFacts){.symmetric = s.symmetric,
                          .nearly_symmetric = s.symmetric,
                          .positive_diagonals = s.rows - s.zero_diagonals,
                          .zero_diagonals = s.zero_diagonals,
                          .longest_row = s.longest_row,
                          .dominant_rows = s.dominant ? s.rows : 0,
                          .balanced_rows = s.dominant || s.balanced ? s.rows - s.zero_diagonals : 0};
    const int64_t nnz = (s.row_length ? s.row_length : 7) * (int64_t)s.rows;
    c->context = (SolveContext){.options = &c->options,
                                .facts = &c->facts,
                                .rows = s.rows,
                                .nnz = nnz,
                                .attempts = c->attempts,
                                .factorisation_allowance =
                                    factorisation_work_seconds(factorisation_budget(s.rows, nnz)),
                                .hardware = typical_hardware(s.on_h100, s.on_h100 ? H100_BANDWIDTH : 0, nnz),
                                .has_near_null = s.has_near_null};
    add_attempt(c, first_plan(&c->context))->reason = s.first_reason ? s.first_reason : CGSOLVE_STAGNATED;
}

static double residual_on(Course course, double k) {
    const double digits = k < course.rising
                              ? course.rise * k / course.rising
                              : course.rise - (course.rise + USUAL_DIGITS) * (k - course.rising) /
                                                  (course.iterations - course.rising);
    return pow(10, digits);
}

static Verdict review_and_count(Climb *c) {
    Verdict verdict = review_attempt(&c->context).verdict;
    if (verdict != VERDICT_COUNT_FILL)
        return verdict;
    Experience *experience = &c->context.experience;
    experience->fill_counted = true;
    experience->complete =
        (FactorisationCost){c->scenario.complete_seconds, c->scenario.complete_seconds / 50};
    verdict = review_attempt(&c->context).verdict;
    CHECK(verdict != VERDICT_COUNT_FILL);
    return verdict;
}

Verdict follow_course(Climb *c, Course course) {
    enum { LONGEST = 300000 };
    Attempt *attempt = &c->attempts[c->context.attempt_count - 1];
    double *residual = malloc((LONGEST + 1) * sizeof *residual);
    CHECK(residual);
    const int64_t end = (int64_t)fmin(course.iterations, LONGEST);
    Verdict verdict = VERDICT_GO_ON;
    attempt->overtaken = true;
    for (int64_t known = 0; verdict == VERDICT_GO_ON && attempt->iterations < end;) {
        attempt->iterations = min64(next_review(&c->context), end);
        for (; known <= attempt->iterations; known++)
            residual[known] = residual_on(course, (double)known);
        attempt->pace = measure_pace(&attempt->plan, residual, attempt->iterations, 1e-8);
        if (attempt->iterations < end)
            verdict = review_and_count(c);
    }
    free(residual);
    attempt->overtaken = verdict == VERDICT_OVERTAKEN;
    attempt->reason = verdict == VERDICT_GO_ON ? CGSOLVE_CONVERGED : CGSOLVE_STAGNATED;
    return verdict;
}
