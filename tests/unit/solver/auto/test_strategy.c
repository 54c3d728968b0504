// What follows a failure, on made-up attempts.
#include <stdio.h>
#include <string.h>

#include "tests/unit/solver/auto/scenario.h"
#include "tests/unit/test.h"

static void climb_to_the_top(Climb *c) {
    for (Plan plan; next_plan(&c->context, &plan);)
        add_attempt(c, plan)->iterations = 100;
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

TEST(counting_the_fill_draws_on_the_climbs_budget) {
    Climb c;
    begin_climb(&c, (Scenario){.rows = 1000});
    c.attempts[0].counting_cost = 1;
    climb_to_the_top(&c);
    CHECK(c.context.attempt_count == 2 && c.attempts[1].plan.precond == CGSOLVE_PRECOND_ILU);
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
                               .precond = test_random(&state) % 7,
                               .precision = test_random(&state) % 3});
    }
}

TEST(a_net_source_ends_the_climb) {
    Climb c;
    Plan next;
    begin_climb(&c, (Scenario){.rows = 100000, .symmetric = true, .dominant = true});
    CHECK(next_plan(&c.context, &next));
    c.context.net_source = (NetSource){.mean = 0.5, .least_residual = 150};
    CHECK(!next_plan(&c.context, &next));
}

static int attempts_at_a_level_residual(Scenario s, bool seems_singular) {
    Climb c;
    begin_climb(&c, s);
    double seconds = 0;
    for (Plan next;; add_attempt(&c, next)) {
        Attempt *last = &c.attempts[c.context.attempt_count - 1];
        CHECK_THAT(follow_course(&c, (Course){.iterations = INFINITY}) != VERDICT_GO_ON,
                   "attempt %d on %d rows, with %s", c.context.attempt_count, s.rows,
                   cgsolve_precond_name(last->plan.precond));
        last->seems_singular = seems_singular;
        const Cost cost = attempt_cost(&c.context, last);
        seconds += cost.setup + (double)last->iterations * cost.iteration;
        if (!next_plan(&c.context, &next))
            break;
    }
    CHECK_THAT(seconds < 20000 * jacobi_seconds(&c.context) + 2, "%.1f s on %d rows", seconds, s.rows);
    return c.context.attempt_count;
}

TEST(the_whole_climb_is_bounded) {
    for (int32_t rows = 1000; rows <= 100000; rows *= 10) {
        const Scenario s = {.rows = rows, .symmetric = true, .dominant = true};
        CHECK(attempts_at_a_level_residual(s, true) <= attempts_at_a_level_residual(s, false));
        CHECK(attempts_at_a_level_residual((Scenario){.rows = rows}, false) > 1);
    }
}

TEST(cocg_gets_one_factorisation_unless_it_broke_down) {
    for (int broke_down = 0; broke_down < 2; broke_down++) {
        Climb c;
        Plan plan;
        begin_climb(&c, (Scenario){.rows = 1000,
                                   .symmetric = true,
                                   .first_reason = broke_down ? CGSOLVE_BREAKDOWN : CGSOLVE_STAGNATED});
        c.facts.is_complex = c.facts.has_imaginary_parts = c.facts.unconjugated = true;
        c.attempts[0].plan = first_plan(&c.context);
        CHECK(c.attempts[0].plan.method == CGSOLVE_METHOD_COCG);
        int factorisations = 0;
        while (c.context.attempt_count < MAX_ATTEMPTS && next_plan(&c.context, &plan)) {
            const bool is_first = plan.precond == CGSOLVE_PRECOND_ILU && factorisations++ == 0;
            CHECK(plan.method == (is_first && !broke_down ? CGSOLVE_METHOD_COCG : CGSOLVE_METHOD_GMRES));
            CHECK(!needs_real_values(plan.precond));
            add_attempt(&c, plan);
        }
        CHECK(factorisations > 1);
    }
}
