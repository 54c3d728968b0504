// The rules of the automatic ladder, on made-up attempts and residuals.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "solver/auto/strategy.h"
#include "tests/unit/test.h"

typedef struct {
    int32_t rows; // with 7 entries each
    bool symmetric, dominant, at_rounding_level;
    cgsolve_reason first_reason; // later attempts stagnate
    cgsolve_method method;
    cgsolve_precond precond;
    cgsolve_precision precision;
    int restart, ilu_effort; // 0 leaves them unset
} Scenario;

typedef struct {
    cgsolve_options options;
    CsrFacts facts;
    Attempt attempts[MAX_ATTEMPTS];
    SolveContext context;
} Climb;

static void begin_climb(Climb *c, Scenario s) {
    cgsolve_options_init(&c->options);
    c->options.method = s.method;
    c->options.precond = s.precond;
    c->options.precision = s.precision;
    c->options.restart = s.restart;
    if (s.ilu_effort)
        c->options.ilu_effort = s.ilu_effort;
    c->facts = (CsrFacts){.symmetric = s.symmetric,
                          .nearly_symmetric = s.symmetric,
                          .positive_diagonals = s.rows,
                          .dominant_rows = s.dominant ? s.rows : 0};
    c->context =
        (SolveContext){&c->options, &c->facts, s.rows, 7 * (int64_t)s.rows, c->attempts, 1, NULL, NULL};
    c->attempts[0] = (Attempt){.plan = first_plan(&c->context),
                               .reason = s.first_reason ? s.first_reason : CGSOLVE_STAGNATED,
                               .at_rounding_level = s.at_rounding_level};
}

static void climb_to_the_top(Climb *c) {
    for (Plan plan; next_plan(&c->context, &plan);) {
        CHECK(c->context.attempt_count < MAX_ATTEMPTS);
        c->attempts[c->context.attempt_count++] =
            (Attempt){.plan = plan,
                      .iterations = 1000,
                      .reason = CGSOLVE_STAGNATED,
                      .at_rounding_level = c->attempts[0].at_rounding_level};
    }
}

static void check_ladder(Scenario s, const char *expected) {
    Climb c;
    begin_climb(&c, s);
    climb_to_the_top(&c);
    char found[512] = "";
    for (int i = 0; i < c.context.attempt_count; i++) {
        const Plan *p = &c.attempts[i].plan;
        const size_t used = strlen(found);
        // A precision of 0 prints nothing for 0.
        snprintf(found + used, sizeof found - used, "%s%s%.0d/%s%.0d", i ? " " : "",
                 cgsolve_method_name(p->method), p->restart, cgsolve_precond_name(p->precond), p->ilu_effort);
    }
    CHECK_THAT(strcmp(found, expected) == 0, "%s", found);
}

TEST(ladder_suits_the_matrix) {
    check_ladder((Scenario){.rows = 1000},
                 "bicgstab/jacobi gmres50/ilu gmres50/ilu1 gmres50/ilu2 gmres50/ilu3 gmres200/ilu3");
    check_ladder((Scenario){.rows = 30, .symmetric = true}, "cg/jacobi cg/ilu cg/ilu1 cg/ilu2 gmres30/ilu3");
    check_ladder((Scenario){.rows = 30, .symmetric = true, .first_reason = CGSOLVE_INDEFINITE},
                 "cg/jacobi minres/jacobi gmres30/ilu gmres30/ilu1 gmres30/ilu2 gmres30/ilu3");
    check_ladder((Scenario){.rows = 8000000, .symmetric = true, .dominant = true},
                 "cg/jacobi cg/amg cg/ilu cg/ilu1 gmres50/ilu1 gmres200/ilu1");
    check_ladder((Scenario){.rows = 100000000}, "bicgstab/jacobi gmres50/jacobi gmres200/jacobi");
}

TEST(ladder_stops_where_nothing_stronger_can_help) {
    check_ladder((Scenario){.rows = 1000, .at_rounding_level = true}, "bicgstab/jacobi gmres50/ilu");
    check_ladder((Scenario){.rows = 1000000, .at_rounding_level = true}, "bicgstab/jacobi");
    check_ladder((Scenario){.rows = 1000, .method = CGSOLVE_METHOD_CG, .first_reason = CGSOLVE_INDEFINITE},
                 "cg/jacobi");
}

// As after cgsolve_solver_set_values, which keeps the plan that last worked.
static cgsolve_method method_after_losing_symmetry(Scenario s) {
    Climb c;
    Plan next;
    begin_climb(&c, s);
    c.facts.symmetric = c.facts.nearly_symmetric = false;
    CHECK(next_plan(&c.context, &next));
    return next.method;
}

TEST(ladder_leaves_cg_once_the_matrix_is_not_symmetric) {
    Scenario s = {.rows = 1000, .symmetric = true};
    CHECK(method_after_losing_symmetry(s) == CGSOLVE_METHOD_BICGSTAB);
    s.precond = CGSOLVE_PRECOND_ILU;
    CHECK(method_after_losing_symmetry(s) == CGSOLVE_METHOD_GMRES);
    s.method = CGSOLVE_METHOD_CG;
    CHECK(method_after_losing_symmetry(s) == CGSOLVE_METHOD_CG);
}

static void check_obeys(Scenario s) {
    Climb c;
    begin_climb(&c, s);
    climb_to_the_top(&c);
    for (int i = 0; i < c.context.attempt_count; i++) {
        const Plan *p = &c.attempts[i].plan;
        const bool falls_back = s.precision == CGSOLVE_PRECISION_MIXED && i > 0;
        CHECK(p->precision == (falls_back ? CGSOLVE_PRECISION_DOUBLE : s.precision));
        CHECK(p->method != CGSOLVE_METHOD_AUTO && (!s.method || p->method == s.method));
        CHECK(p->precond != CGSOLVE_PRECOND_AUTO && (!s.precond || p->precond == s.precond));
        CHECK(p->method == CGSOLVE_METHOD_GMRES ? !s.restart || p->restart == s.restart : !p->restart);
        CHECK(p->precond == CGSOLVE_PRECOND_ILU ? !s.ilu_effort || p->ilu_effort == s.ilu_effort
                                                : !p->ilu_effort);
        for (int j = 0; j < i; j++)
            CHECK(memcmp(p, &c.attempts[j].plan, sizeof *p) != 0);
    }
}

TEST(ladder_never_overrides_the_user_or_repeats_itself) {
    uint64_t state = 5;
    for (int trial = 0; trial < 5000; trial++) {
        const uint64_t bits = test_random(&state);
        check_obeys((Scenario){.rows = 100 << bits % 21,
                               .symmetric = bits >> 8 & 1,
                               .dominant = bits >> 9 & 1,
                               .restart = 17 * (int)(bits >> 10 & 1),
                               .ilu_effort = (int)(bits >> 11 & 3),
                               .first_reason = 1 + test_random(&state) % 6,
                               .method = test_random(&state) % 5,
                               .precond = test_random(&state) % 6,
                               .precision = test_random(&state) % 3});
    }
}

// The residual climbs a hundredfold over `rise` iterations, then loses a digit every `per_digit`. Returns the
// iteration at which it is given up, or 0.
static int64_t given_up_at(Scenario s, double rise, double per_digit) {
    enum { LONGEST = 200000 };
    Climb c;
    begin_climb(&c, s);
    double *residual = malloc(LONGEST * sizeof *residual);
    CHECK(residual);
    int64_t review = next_review(&c.attempts[0].plan, s.rows, 0), found = 0;
    for (int64_t i = 0; i < LONGEST && !found; i++) {
        const double k = (double)i;
        residual[i] = pow(10, k < rise ? 2 * k / rise : 2 - (k - rise) / per_digit);
        if (residual[i] <= 1e-8)
            break;
        if (i == review) {
            found = getting_nowhere(&c.context, residual, i, 1e-8) ? i : 0;
            review = next_review(&c.attempts[0].plan, s.rows, i);
        }
    }
    free(residual);
    return found;
}

TEST(ladder_waits_for_steady_progress_only) {
    const Scenario small = {.rows = 2000, .symmetric = true}, large = {.rows = 16000000, .symmetric = true};
    CHECK(given_up_at(small, 10, 500) == 0);
    CHECK(given_up_at(small, 10, 5000) == 1000);
    CHECK(given_up_at(large, 3000, 15000) == 0);
    CHECK(given_up_at(large, 3000, INFINITY) == 16000);
    CHECK(given_up_at(small, 300, 500) == 0);
    CHECK(given_up_at((Scenario){.rows = 2000}, 300, 500) == 1000);
    const Scenario chosen = {.rows = 2000, .method = CGSOLVE_METHOD_GMRES, .precond = CGSOLVE_PRECOND_JACOBI};
    CHECK(given_up_at(chosen, 10, INFINITY) == 0);
    const Scenario nothing_stronger = {.rows = 2000, .symmetric = true, .precond = CGSOLVE_PRECOND_JACOBI};
    CHECK(given_up_at(nothing_stronger, 10, 5000) == 0);
}

static bool advises(Scenario s, cgsolve_reason reason, int64_t iterations, const char *words) {
    Climb c;
    begin_climb(&c, s);
    c.attempts[0].reason = reason;
    c.attempts[0].iterations = iterations;
    char text[512];
    write_advice(&c.context, text, sizeof text);
    CHECK(reason == CGSOLVE_CONVERGED || text[0]);
    return strstr(text, words);
}

TEST(advice_names_multigrid_only_where_it_would_pay) {
    const Scenario mesh = {.rows = 1000000, .symmetric = true, .dominant = true};
    CHECK(advises(mesh, CGSOLVE_CONVERGED, 2000, "--precond amg"));
    CHECK(advises(mesh, CGSOLVE_MAX_ITERATIONS, 2000, "--precond amg"));
    CHECK(!advises(mesh, CGSOLVE_CONVERGED, 100, "amg"));
    CHECK(!advises((Scenario){.rows = 1000, .dominant = true}, CGSOLVE_CONVERGED, 2000, "amg"));
    CHECK(!advises((Scenario){.rows = 1000000}, CGSOLVE_CONVERGED, 2000, "amg"));
}

TEST(advice_fits_the_failure) {
    const Scenario ilu = {.rows = 1000, .precond = CGSOLVE_PRECOND_ILU};
    for (cgsolve_reason reason = CGSOLVE_MAX_ITERATIONS; reason <= CGSOLVE_INTERRUPTED; reason++)
        CHECK(!advises(ilu, reason, 10, "--precond ilu"));
    CHECK(advises(ilu, CGSOLVE_STAGNATED, 10, "--ilu-effort"));
    CHECK(advises((Scenario){.rows = 1000}, CGSOLVE_BREAKDOWN, 10, "--precond ilu"));
    CHECK(advises((Scenario){.rows = 1000, .at_rounding_level = true}, CGSOLVE_STAGNATED, 10, "--tol"));
}
