// When a running attempt is left, and for what.
#include "solver/auto/reuse.h"
#include "tests/unit/solver/auto/scenario.h"
#include "tests/unit/test.h"

// As CG's residual runs on a mesh.
static Course on_mesh(double iterations) {
    return (Course){iterations, iterations / 8, 2};
}

static Plan successor(const Climb *c) {
    Plan next;
    CHECK(next_plan(&c->context, &next));
    return next;
}

// The iteration at which Jacobi gives way to multigrid, or 0 if it runs to the end.
static int64_t switches_at(Scenario s, Course course) {
    Climb c;
    begin_climb(&c, s);
    const Verdict verdict = follow_course(&c, course);
    if (verdict == VERDICT_GO_ON)
        return 0;
    CHECK(verdict == VERDICT_OVERTAKEN && successor(&c).precond == CGSOLVE_PRECOND_AMG);
    return c.attempts[0].iterations;
}

static Scenario mesh_on_h100(int32_t rows, int32_t row_length) {
    return (Scenario){
        .rows = rows, .row_length = row_length, .symmetric = true, .balanced = true, .on_h100 = true};
}

TEST(large_meshes_leave_jacobi_after_tens_of_iterations) {
    const struct {
        int32_t rows, row_length, iterations;
    } meshes[] = {{3100000, 15, 2337},
                  {400000, 28, 1137},
                  {1200000, 44, 6287},
                  {1200000, 83, 6692},
                  {8000000, 7, 1215}};
    for (size_t i = 0; i < sizeof meshes / sizeof *meshes; i++) {
        Scenario s = mesh_on_h100(meshes[i].rows, meshes[i].row_length);
        const int64_t on_gpu = switches_at(s, on_mesh(meshes[i].iterations));
        s.on_h100 = false;
        const int64_t on_cpu = switches_at(s, on_mesh(meshes[i].iterations));
        CHECK_THAT(on_gpu > 0 && on_gpu < 100 && on_cpu > 0 && on_cpu < 50, "mesh %d: %d and %d", (int)i,
                   (int)on_gpu, (int)on_cpu);
    }
}

TEST(jacobi_stays_where_multigrid_would_not_repay_its_setup) {
    Scenario blocks = mesh_on_h100(786432, 78);
    blocks.dominant = true;
    // Multigrid takes as long there as 160 of Jacobi's iterations.
    CHECK(switches_at(blocks, on_mesh(160)) == 0);
    const int64_t left_at = switches_at(blocks, on_mesh(314));
    CHECK(left_at > 0 && left_at + 160 < 314);
    CHECK(switches_at(mesh_on_h100(125000, 7), on_mesh(160)) == 0);
    CHECK(switches_at(mesh_on_h100(1138, 4), on_mesh(933)) == 0);
    CHECK(switches_at(mesh_on_h100(5357, 39), (Course){12387, 300, 2}) == 0);
    CHECK(switches_at(mesh_on_h100(8000000, 7), (Course){.iterations = 60}) == 0);
}

TEST(a_resident_solve_is_seldom_interrupted) {
    Climb c;
    begin_climb(&c, mesh_on_h100(1138, 4));
    CHECK(next_review(&c.context) >= 500);
}

TEST(coordinates_are_evidence_for_multigrid) {
    Scenario s = mesh_on_h100(1200000, 83);
    const int64_t without = switches_at(s, on_mesh(6692));
    s.has_near_null = true;
    const int64_t with = switches_at(s, on_mesh(6692));
    CHECK(with > 0 && with < without);
}

TEST(edge_elements_keep_jacobi) {
    CHECK(switches_at((Scenario){.rows = 300000, .row_length = 16, .symmetric = true}, on_mesh(4000)) == 0);
}

TEST(a_chosen_jacobi_is_kept_to_the_end) {
    Scenario s = mesh_on_h100(3100000, 15);
    s.precond = CGSOLVE_PRECOND_JACOBI;
    CHECK(switches_at(s, on_mesh(200000)) == 0);
    s.method = CGSOLVE_METHOD_GMRES;
    CHECK(switches_at(s, (Course){.iterations = INFINITY}) == 0);
}

static Verdict follow_minres(Climb *c, double complete_seconds, Course course) {
    begin_climb(c, (Scenario){.rows = 64000,
                              .symmetric = true,
                              .complete_seconds = complete_seconds,
                              .first_reason = CGSOLVE_INDEFINITE});
    CHECK(add_attempt(c, successor(c))->plan.method == CGSOLVE_METHOD_MINRES);
    return follow_course(c, course);
}

TEST(the_fill_decides_whether_minres_gives_way) {
    Climb c;
    CHECK(follow_minres(&c, 0.1, (Course){.iterations = 10000}) == VERDICT_OVERTAKEN);
    CHECK(c.attempts[1].iterations < 300 && successor(&c).ilu_effort == 1);
    CHECK(follow_minres(&c, 60, (Course){.iterations = 10000}) == VERDICT_GO_ON);
    CHECK(follow_minres(&c, 0.1, (Course){.iterations = 200}) == VERDICT_GO_ON);
    CHECK(!c.context.experience.fill_counted);
}

TEST(stokes_flow_goes_to_the_schur_preconditioner) {
    Climb c;
    begin_climb(
        &c,
        (Scenario){
            .rows = 200000, .row_length = 20, .zero_diagonals = 20000, .symmetric = true, .balanced = true});
    while (c.attempts[c.context.attempt_count - 1].plan.precond == CGSOLVE_PRECOND_JACOBI) {
        CHECK(follow_course(&c, (Course){.iterations = 5000}) == VERDICT_OVERTAKEN);
        CHECK(c.attempts[c.context.attempt_count - 1].iterations < 100);
        add_attempt(&c, successor(&c));
    }
    CHECK(c.attempts[c.context.attempt_count - 1].plan.precond == CGSOLVE_PRECOND_SCHUR);
    CHECK(follow_course(&c, (Course){.iterations = 35}) == VERDICT_GO_ON);
}

TEST(a_level_residual_is_hopeless_once_the_mesh_is_crossed) {
    Climb c;
    CHECK(follow_minres(&c, 60, (Course){.iterations = INFINITY}) == VERDICT_HOPELESS);
    CHECK(c.attempts[1].iterations >= 1000 && c.attempts[1].iterations < 1100);
}

TEST(auto_goes_back_where_multigrid_proves_worse) {
    Climb c;
    begin_climb(&c, (Scenario){.rows = 1000000, .symmetric = true, .balanced = true});
    CHECK(follow_course(&c, (Course){.iterations = 400}) == VERDICT_OVERTAKEN);
    add_attempt(&c, successor(&c));
    CHECK(follow_course(&c, (Course){.iterations = 2000}) == VERDICT_OVERTAKEN);
    CHECK(c.attempts[1].iterations < 100 &&
          add_attempt(&c, successor(&c))->plan.precond == CGSOLVE_PRECOND_JACOBI);
    CHECK(follow_course(&c, (Course){.iterations = 400}) == VERDICT_GO_ON);
}

TEST(slow_multigrid_stays_where_jacobi_showed_no_progress) {
    Climb c;
    begin_climb(&c, mesh_on_h100(1200000, 83));
    CHECK(follow_course(&c, on_mesh(6692)) == VERDICT_OVERTAKEN);
    add_attempt(&c, successor(&c));
    CHECK(follow_course(&c, on_mesh(300)) == VERDICT_GO_ON);
}

TEST(a_solver_that_is_used_again_counts_on_more_solves) {
    Experience experience = {0};
    Verdict verdict = VERDICT_GO_ON;
    while (verdict == VERDICT_GO_ON && experience.solves < 10) {
        Climb c;
        begin_climb(&c, mesh_on_h100(786432, 78));
        c.context.experience = experience;
        verdict = follow_course(&c, (Course){.iterations = 200});
        gain_experience(&c.context, &experience);
    }
    CHECK(verdict == VERDICT_OVERTAKEN && experience.solves >= 1 && experience.solves <= 3);
}

static Scenario with_multigrid(void) {
    return (Scenario){.rows = 1000000, .symmetric = true, .dominant = true, .precond = CGSOLVE_PRECOND_AMG};
}

// The solves with new values after which a rebuild is due, or 0.
static int rebuilt_after(double iterations) {
    Wear wear = {0};
    for (int solves = 0; solves < 100; solves++) {
        Climb c;
        begin_climb(&c, with_multigrid());
        follow_course(&c, (Course){.iterations = solves ? iterations : 20});
        record_wear(&c.context, &wear);
        if (wear.rebuild_due)
            return solves;
        wear.stale = true;
    }
    return 0;
}

TEST(a_rebuild_is_due_once_the_extra_iterations_cost_as_much) {
    CHECK(rebuilt_after(20) == 0 && rebuilt_after(60) == 1);
    CHECK(rebuilt_after(22) > 3 && rebuilt_after(22) < 12);
}

TEST(a_stale_preconditioner_is_rebuilt_before_it_is_left) {
    Climb c;
    begin_climb(&c, with_multigrid());
    c.options.precond = CGSOLVE_PRECOND_AUTO;
    c.attempts[0].stale = true;
    CHECK(successor(&c).precond == CGSOLVE_PRECOND_AMG);
    c.context.fresh_per_digit = 2.5;
    CHECK(follow_course(&c, (Course){.iterations = 500}) == VERDICT_OVERTAKEN &&
          c.attempts[0].iterations < 30);
    CHECK(successor(&c).precond == CGSOLVE_PRECOND_AMG);
    c.attempts[0].stale = c.attempts[0].overtaken = false;
    CHECK(successor(&c).precond == CGSOLVE_PRECOND_ILU);
}

TEST(a_residual_that_rises_at_first_is_no_sign_of_wear) {
    Climb c;
    begin_climb(&c, with_multigrid());
    c.attempts[0].stale = true;
    c.context.experience.solves = c.context.experience.value_changes = 1;
    c.context.fresh_per_digit = c.context.experience.per_digit[CGSOLVE_PRECOND_AMG] = 140.0 / 8;
    CHECK(follow_course(&c, (Course){140, 30, 2}) == VERDICT_GO_ON);
}

TEST(a_kept_preconditioner_is_left_only_if_it_fails) {
    for (int keeps = 0; keeps < 2; keeps++) {
        Climb c;
        Scenario s = with_multigrid();
        s.complete_seconds = 1;
        begin_climb(&c, s);
        c.options.precond = CGSOLVE_PRECOND_AUTO;
        c.options.keep_precond = keeps;
        c.context.experience.value_changes = 1;
        CHECK(follow_course(&c, (Course){.iterations = 1000}) == (keeps ? VERDICT_GO_ON : VERDICT_OVERTAKEN));
    }
}
