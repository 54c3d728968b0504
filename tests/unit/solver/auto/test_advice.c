// The advice after a solve, and the suggestion before one.
#include <string.h>

#include "solver/auto/advice.h"
#include "tests/unit/solver/auto/scenario.h"
#include "tests/unit/test.h"

static bool advises(Scenario s, cgsolve_reason reason, int64_t iterations, const char *words) {
    Climb c;
    begin_climb(&c, s);
    c.attempts[0].reason = reason;
    c.attempts[0].iterations = iterations;
    c.attempts[0].pace.to_go = reason == CGSOLVE_CONVERGED ? 0 : INFINITY;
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

TEST(advice_doubts_that_a_complex_operator_is_hermitian) {
    Climb c;
    char text[512];
    begin_climb(&c, (Scenario){.rows = 1000, .symmetric = true, .first_reason = CGSOLVE_INDEFINITE});
    c.context.matrix_free = true;
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        c.facts.is_complex = is_complex;
        write_advice(&c.context, text, sizeof text);
        CHECK(strstr(text, is_complex ? "--method cocg" : "--method minres"));
    }
    add_attempt(&c, (Plan){CGSOLVE_METHOD_GMRES, CGSOLVE_PRECOND_NONE, .restart = 50})->reason =
        CGSOLVE_CONVERGED;
    write_advice(&c.context, text, sizeof text);
    CHECK(strstr(text, "--method cocg"));
}

static bool advises_after_factorising(int effort, int other_ranks, const char *words) {
    Climb c;
    begin_climb(&c, (Scenario){.rows = 1000, .first_reason = CGSOLVE_STAGNATED});
    c.context.hardware.other_ranks = other_ranks;
    add_attempt(&c, (Plan){CGSOLVE_METHOD_GMRES, CGSOLVE_PRECOND_ILU, CGSOLVE_PRECISION_DOUBLE, 50, effort});
    add_attempt(&c, c.attempts[0].plan);
    char text[512];
    write_advice(&c.context, text, sizeof text);
    return strstr(text, words);
}

TEST(advice_remembers_a_factorisation_after_going_back_to_jacobi) {
    CHECK(advises_after_factorising(1, 0, "a higher --ilu-effort"));
    CHECK(advises_after_factorising(MOST_ILU_EFFORT, 0, "direct solver"));
    CHECK(advises_after_factorising(MOST_ILU_EFFORT, 2, "fewer ranks"));
}

static Plan suggested(Scenario s) {
    Climb c;
    begin_climb(&c, s);
    c.context.attempt_count = 0;
    return suggest_plan(&c.context).plan;
}

TEST(the_suggestion_follows_the_size_and_the_device) {
    Scenario s = {.rows = 100000, .row_length = 15, .symmetric = true, .balanced = true};
    CHECK(suggested(s).precond == CGSOLVE_PRECOND_AMG);
    s.on_h100 = true;
    CHECK(suggested(s).precond == CGSOLVE_PRECOND_JACOBI);
    s.rows = 3000000;
    CHECK(suggested(s).precond == CGSOLVE_PRECOND_AMG);
    s.balanced = false;
    CHECK(suggested(s).precond == CGSOLVE_PRECOND_JACOBI);
    CHECK(suggested((Scenario){.rows = 5000, .zero_diagonals = 4000}).precond == CGSOLVE_PRECOND_ILU);
}
