// What ILU spends and keeps: complete factors, the budget, new values, cancelling, and where it is applied.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "precond/ilu/cost.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/precond/precond_probe.h"
#include "tests/unit/test.h"

typedef struct {
    Probe probe;
    PreconditionerSetup setup;
    int64_t budget;
} Budgeted;

static Csr poisson(int32_t size) {
    return amg_plane((AmgPlane){.size = size, .fixed_boundary = true});
}

// Leaves M to be created.
static void prepare(Budgeted *b, Device *device, Csr a, PreconditionerShape shape) {
    b->probe = probe_open(device, a, (ProbeChoice){.create = identity_create});
    preconditioner_destroy(b->probe.m);
    b->probe.m = NULL;
    b->budget = factorisation_budget(a.rows, a.nnz);
    b->setup = (PreconditionerSetup){
        .a = b->probe.op, .facts = &b->probe.facts, .shape = shape, .budget = &b->budget};
}

static const FactorisationReport *create(Budgeted *b) {
    preconditioner_destroy(b->probe.m);
    b->probe.m = ilu_create(&b->setup);
    CHECK_THAT(device_ok(b->probe.device), "%s", b->probe.device->error.message);
    return &b->probe.m->factorisation;
}

static void check_complete_at_once(Device *device, Csr a, PreconditionerShape shape) {
    Budgeted b;
    prepare(&b, device, a, shape);
    const int64_t before = b.budget;
    const FactorisationReport *report = create(&b);
    CHECK_THAT(report->complete && report->effort == 3 && !report->improvable, "%s", b.probe.m->description);
    CHECK((double)report->entries == report->complete_entries && report->work_spent == before - b.budget);
    CHECK_THAT(probe_defect(&b.probe) < 1e-10, "the defect is %g", probe_defect(&b.probe));
    probe_close(&b.probe);
}

TEST_ON_DEVICES(ilu_is_complete_where_that_is_cheap) {
    check_complete_at_once(device, poisson(90), SHAPE_DEFINITE);
    check_complete_at_once(device, amg_times(-1, poisson(20)), SHAPE_DEFINITE);
    check_complete_at_once(device, hard_whirl(70, 3), SHAPE_ANY);
    check_complete_at_once(device, amg_generated("convdiff3d:11"), SHAPE_ANY);
    check_complete_at_once(device, amg_plane((AmgPlane){.size = 30, .copies = 3}), SHAPE_DEFINITE);
    check_complete_at_once(device, amg_plane((AmgPlane){.size = 30, .shift = 1, .hubs = 2}), SHAPE_ANY);
}

TEST_ON_DEVICES(complex_ilu_is_complete_where_that_is_cheap_and_costs_more) {
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_SYMMETRIC; shape++)
        check_complete_at_once(device, hard_with_phases(poisson(30), shape, 0.3), shape);
    FactorisationCost cost[2];
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        Budgeted b;
        prepare(&b, device, is_complex ? hard_with_phases(poisson(30), SHAPE_ANY, 0.3) : poisson(30),
                SHAPE_ANY);
        cost[is_complex] = create(&b)->complete_cost;
        probe_close(&b.probe);
    }
    CHECK(cost[1].setup_seconds > 2 * cost[0].setup_seconds && cost[1].apply_seconds > cost[0].apply_seconds);
}

TEST_ON_CPU(ilu_stays_incomplete_where_that_is_cheaper_or_was_asked_for) {
    Budgeted b;
    prepare(&b, device, amg_generated("poisson3d:30"), SHAPE_DEFINITE);
    const FactorisationReport *report = create(&b);
    CHECK(report->effort == 0 && report->improvable &&
          report->complete_entries > 5 * (double)report->entries);
    CHECK(report->complete_cost.apply_seconds > report->cost.apply_seconds);
    b.setup.effort = 1;
    b.probe.m->refine(b.probe.m, &b.setup);
    CHECK(report->complete && report->orderings == 1 && probe_defect(&b.probe) < 1e-10);
    probe_close(&b.probe);

    prepare(&b, device, poisson(30), SHAPE_DEFINITE);
    b.setup.budget = NULL;
    CHECK(!create(&b)->complete && probe_defect(&b.probe) > 1e-6);
    probe_close(&b.probe);
}

TEST_ON_CPU(all_efforts_of_ilu_share_one_budget) {
    Budgeted b;
    prepare(&b, device, hard_random(5000, 6, 1), SHAPE_ANY);
    const int64_t budget = b.budget = 100000000;
    const FactorisationReport *report = create(&b);
    int64_t spent = report->work_spent;
    for (b.setup.effort = 1; b.setup.effort <= 3; b.setup.effort++) {
        b.probe.m->refine(b.probe.m, &b.setup);
        spent += report->work_spent;
    }
    CHECK_THAT(spent == budget - b.budget && b.budget > 0, "it spent %lld", (long long)spent);
    CHECK(!report->complete && !report->improvable && report->orderings == 1);
    CHECK(isfinite(probe_defect(&b.probe)));
    probe_close(&b.probe);
}

TEST_ON_DEVICES(a_spent_budget_leaves_cheap_factors) {
    Budgeted b;
    prepare(&b, device, poisson(40), SHAPE_DEFINITE);
    b.budget = 0;
    b.setup.effort = 2;
    const FactorisationReport *report = create(&b);
    const double defect = probe_defect(&b.probe);
    CHECK(!report->improvable && report->entries < 4 * b.probe.a.nnz && defect < 0.1);
    b.setup.effort = 3;
    b.probe.m->refine(b.probe.m, &b.setup);
    CHECK(report->effort == 2 && report->work_spent == 0 && probe_defect(&b.probe) == defect);
    probe_close(&b.probe);
}

// Gives the operator the probe's values, and returns how often M has been ordered once it follows them.
static int orderings_after_update(Budgeted *b) {
    Probe *probe = &b->probe;
    double *values = device_uploaded(probe->device, probe->a.value, probe->a.nnz, sizeof *values);
    operator_set_values(probe->op, values, NULL);
    device_free(probe->device, values);
    probe->m->update(probe->m, &b->setup);
    CHECK_THAT(probe_defect(probe) < 1e-9, "the defect is %g", probe_defect(probe));
    return probe->m->factorisation.orderings;
}

static void scale_entries(Csr *a, double on_diagonal, double off_diagonal) {
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            a->value[at] *= a->column[at] == i ? on_diagonal : off_diagonal;
}

TEST_ON_DEVICES(ilu_keeps_its_order_for_new_values) {
    for (PreconditionerShape shape = SHAPE_ANY; shape <= SHAPE_DEFINITE; shape++) {
        Budgeted b;
        prepare(&b, device, poisson(16), shape);
        create(&b);
        scale_entries(&b.probe.a, 3e100, 1e100);
        CHECK(orderings_after_update(&b) == 1);
        scale_entries(&b.probe.a, -1, -2);
        CHECK(orderings_after_update(&b) == 1);
        scale_entries(&b.probe.a, 1, 0);
        CHECK(orderings_after_update(&b) == 1);
        probe_close(&b.probe);
    }
}

TEST_ON_DEVICES(ilu_orders_again_for_values_that_spoil_the_order) {
    Budgeted b;
    prepare(&b, device, poisson(16), SHAPE_ANY);
    create(&b);
    uint64_t state = 1;
    for (int64_t at = 0; at < b.probe.a.nnz; at++)
        b.probe.a.value[at] = 1 + test_uniform(&state);
    scale_entries(&b.probe.a, 0, 1);
    CHECK(orderings_after_update(&b) == 2);
    probe_close(&b.probe);

    Csr diagonal = poisson(16), whole = poisson(16);
    scale_entries(&diagonal, 1, 0);
    prepare(&b, device, diagonal, SHAPE_DEFINITE);
    create(&b);
    memcpy(b.probe.a.value, whole.value, (size_t)whole.nnz * sizeof *whole.value);
    CHECK(orderings_after_update(&b) == 2);
    csr_free(&whole);
    probe_close(&b.probe);
}

typedef struct {
    int reports, last; // which it cancels
    const char *step;
    double done;
    char under_way[1024]; // the steps that reported a share above 0
} Listener;

static int listen_until_last(const char *step, double done, void *data) {
    Listener *l = data;
    CHECK_THAT(done >= 0 && done <= 1 && (done == 0 || (step == l->step && done >= l->done)),
               "%s: %g after %g", step, done, l->done);
    if (done > 0 && !strstr(l->under_way, step))
        strncat(l->under_way, step, sizeof l->under_way - 1 - strlen(l->under_way));
    l->step = step;
    l->done = done;
    return ++l->reports == l->last;
}

// Cancels at each report in turn.
static void check_cancels(Device *device, Csr a, PreconditionerShape shape, bool complete) {
    Budgeted b;
    prepare(&b, device, a, shape);
    b.setup.budget = NULL;
    b.setup.effort = complete ? 3 : 0;
    Listener listener = {0};
    Progress progress = {listen_until_last, &listener, .due = -1};
    b.setup.progress = &progress;
    create(&b);
    const char *const steps[] = {"scaling",
                                 "permuting",
                                 "ordering",
                                 "counting the fill",
                                 "factoring",
                                 "transposing",
                                 shape == SHAPE_ANY ? "matching" : "checking the factors"};
    for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
        CHECK_THAT(strstr(listener.under_way, steps[k]), "%s is not in %s", steps[k], listener.under_way);
    for (int reports = listener.reports, last = 1; last <= reports; last++) {
        listener = (Listener){.last = last};
        preconditioner_destroy(ilu_create(&b.setup));
        CHECK(device->error.status == STATUS_CANCELLED && listener.reports == last);
        device->error.status = STATUS_OK;
    }
    probe_close(&b.probe);
}

TEST_ON_CPU(ilu_can_be_cancelled_in_every_step) {
    check_cancels(device, hard_whirl(110, 1), SHAPE_ANY, false);
    check_cancels(device, hard_stokes(64), SHAPE_POSITIVE, true);
}

static double defect_applied_by(Device *device, Csr a, const char *applier, const char *words) {
    setenv("CGSOLVE_ILU_SUBSTITUTION", applier, 1);
    Probe probe = probe_open(device, a, (ProbeChoice){.create = ilu_create});
    unsetenv("CGSOLVE_ILU_SUBSTITUTION");
    CHECK_THAT(strstr(probe.m->description, words), "%s", probe.m->description);
    const double defect = probe_defect(&probe);
    probe_close(&probe);
    return defect;
}

static Csr small_whirl(void) {
    return hard_whirl(20, 20);
}

static Csr mild_whirl(bool is_complex) {
    return is_complex ? hard_with_phases(hard_whirl(20, 3), SHAPE_ANY, 0.1) : hard_whirl(20, 3);
}

TEST_ON_GPU(ilu_is_the_same_on_the_host_and_through_cusparse) {
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        const double on_host = defect_applied_by(device, mild_whirl(is_complex), "", "applied on the host");
        const double on_gpu = defect_applied_by(device, mild_whirl(is_complex), "cusparse", "by cuSPARSE");
        CHECK_THAT(on_host < 0.1 && fabs(on_gpu - on_host) < 1e-5, "defects of %g and %g", on_host, on_gpu);
    }
    setenv("CGSOLVE_ILU_SUBSTITUTION", "cusparse", 1);
    probe_check_repeatable(device, small_whirl, (ProbeChoice){.create = ilu_create});
    unsetenv("CGSOLVE_ILU_SUBSTITUTION");
}

TEST(cusparse_gets_only_large_factors_with_few_levels) {
    const Device card = {.is_gpu = true, .gpu.peak_bandwidth = 3e12}, cpu = {0};
    const FactorCounts wide = {1e7, 2e8, 3e3, false, false}, chain = {1e7, 2e8, 2e7, false, false},
                       tiny = {1e3, 1e4, 2, false, false};
    CHECK(cusparse_pays(&card, wide) && !cusparse_pays(&cpu, wide));
    CHECK(!cusparse_pays(&card, chain) && !cusparse_pays(&card, tiny));
}
