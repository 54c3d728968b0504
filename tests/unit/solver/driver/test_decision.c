// What follows a halt, on made-up observations.
#include "solver/driver/decision.h"
#include "tests/unit/test.h"

// |b| = 1, the goal is 1e-8, and the recurrence agrees with the true residual.
static State state_at(double residual, Precision precision) {
    return (State){.status = {.squared_residual = residual * residual, .squared_best = residual * residual},
                   .scalar[SCALE] = 1,
                   .stop = {.tol = 1e-8, .margin = 1},
                   .norm = {.b = 1, .residual = residual},
                   .precision = precision};
}

static Observation after(Halt halt, const State *s) {
    return (Observation){.state = s,
                         .method = method_of(CGSOLVE_METHOD_BICGSTAB),
                         .halt = halt,
                         .iterations = 100,
                         .since_restart = 100,
                         .best_norm = 1};
}

static bool stops_for(Observation now, cgsolve_reason reason) {
    const Decision decision = decide(&now);
    return decision.action == ACTION_STOP && decision.reason == reason;
}

TEST(decision_lets_the_goal_outrank_every_halt_but_a_mere_pause) {
    const State s = state_at(1e-9, PRECISION_DOUBLE);
    for (Halt halt = HALT_GOAL; halt <= HALT_NOT_FINITE; halt++) {
        Observation now = after(halt, &s);
        CHECK(halt == HALT_PAUSE ? decide(&now).action == ACTION_GO_ON : stops_for(now, CGSOLVE_CONVERGED));
        now.cancelled = true;
        CHECK(stops_for(now, CGSOLVE_CONVERGED));
    }
}

TEST(decision_never_converges_on_the_recurrence_alone) {
    State s = state_at(1e-9, PRECISION_DOUBLE);
    s.norm.residual = 2e-8;
    Observation now = after(HALT_GOAL, &s);
    CHECK(decide(&now).action == ACTION_RESTART && choose_restart(&now).margin < 1);
    s.norm.residual = NAN;
    CHECK(stops_for(now, CGSOLVE_NOT_FINITE));
}

TEST(decision_ends_an_attempt_at_the_fifth_restart_in_a_row_without_progress) {
    const State stuck = state_at(0.95, PRECISION_DOUBLE), better = state_at(0.5, PRECISION_DOUBLE);
    Observation now = after(HALT_GOAL, &stuck);
    for (int strike = 1; strike < 5; strike++) {
        now.strikes = decide(&now).strikes;
        CHECK(now.strikes == strike);
    }
    CHECK(stops_for(now, CGSOLVE_STAGNATED));
    now.halt = HALT_CYCLE; // for which 5% is progress
    CHECK(decide(&now).action == ACTION_RESTART && decide(&now).strikes == 0);
    now.halt = HALT_BREAKDOWN;
    now.since_restart = 0;
    now.state = &better;
    CHECK(stops_for(now, CGSOLVE_BREAKDOWN) && choose_restart(&now).starts_anew);
}

TEST(decision_keeps_directions_only_in_single_precision_while_the_recurrence_holds) {
    State s = state_at(0.01, PRECISION_SINGLE);
    const Observation now = after(HALT_REPLACE, &s);
    CHECK(choose_restart(&now).resumes && !choose_restart(&now).rescales);
    s.norm.residual = 0.03;
    CHECK(!choose_restart(&now).resumes && choose_restart(&now).rescales);
    s = state_at(0.01, PRECISION_DOUBLE);
    CHECK(!choose_restart(&now).resumes);
}
