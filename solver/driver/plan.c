// What a plan needs before it iterates: its preconditioner, kept for as long as it suits, and its workspace.
#include "precond/by_parts.h"
#include "runtime/clock.h"
#include "solver/driver/solver.h"

static Operator *working_operator(const Solver *solver) {
    return solver->plan.precision == CGSOLVE_PRECISION_DOUBLE ? solver->a : solver->a_single;
}

// Only multigrid couples the ranks. The others see each rank's own block.
static PreconditionerSetup preconditioner_setup(Solver *solver, cgsolve_precond precond,
                                                const double *diagonal) {
    Operator *a = working_operator(solver);
    return (PreconditionerSetup){.a = a && a->local && precond != CGSOLVE_PRECOND_AMG ? a->local : a,
                                 .facts = &solver->working_facts,
                                 .shape = method_of(solver->plan.method)->shape,
                                 .block_size = solver->options.block_size,
                                 .effort = solver->plan.ilu_effort,
                                 .warnings = &solver->warnings,
                                 .diagonal = diagonal,
                                 .hints = usable_hints(solver),
                                 .isolated = solver->needs_settling ? solver->rows.traits : NULL,
                                 .progress = &solver->progress,
                                 .budget = solver->options.ilu_effort < 0 ? &solver->ilu_budget : NULL,
                                 .callback = &solver->callers_m};
}

// Returns the time.
static double start_setup(Solver *solver) {
    solver->progress = solver->halo ? (Progress){.report = report_setup_on_ranks, .data = solver}
                                    : (Progress){.report = solver->options.setup_monitor,
                                                 .data = solver->options.monitor_data};
    return clock_seconds();
}

static void note_fill(Solver *solver, const HeldPreconditioner *factors) {
    solver->experience.fill_counted = true;
    solver->experience.complete =
        device_ok(solver->device) ? factors->factorisation.complete_cost : (FactorisationCost){0};
}

// A complete factorisation raises the plan's effort.
static void finish_setup(Solver *solver, double start) {
    solver->m.plan = solver->plan;
    if (share_preconditioner(solver, &solver->m))
        solver->plan.ilu_effort = solver->m.factorisation.effort;
    solver->m.seconds = clock_seconds() - start;
    solver->new_setup_seconds += solver->m.seconds;
    if (solver->plan.precond == CGSOLVE_PRECOND_ILU)
        note_fill(solver, &solver->m);
    solver->m.plan = solver->plan;
}

#define CREATE_ENTRY(id, name, create) [CGSOLVE_PRECOND_##id] = create,

static Preconditioner *new_preconditioner(const Solver *solver, const PreconditionerSetup *setup) {
    static Preconditioner *(*const creators[])(const PreconditionerSetup *) = {PRECONDITIONERS(CREATE_ENTRY)};
    const cgsolve_precond precond = solver->plan.precond;
    if (!solver->facts.is_complex || !needs_real_values(precond))
        return creators[precond](setup);
    const OperatorOptions tiling = solver_tiling(solver, PRECISION_DOUBLE);
    return by_parts_create(creators[precond], setup, &tiling);
}

// Or refines the one in hand, which is of a lower effort.
static void create_preconditioner(Solver *solver, const PreconditionerSetup *setup) {
    if (!solver_refresh_facts(solver) || !device_wait(solver->device))
        return;
    const double start = start_setup(solver);
    Preconditioner *m = solver->m.built;
    if (m)
        m->refine(m, setup);
    solver->m = (HeldPreconditioner){.built = m ? m : new_preconditioner(solver, setup)};
    device_wait(solver->device);
    finish_setup(solver, start);
}

void solver_update_preconditioner(Solver *solver, const double *diagonal) {
    const PreconditionerSetup setup = preconditioner_setup(solver, solver->plan.precond, diagonal);
    const double start = start_setup(solver);
    solver->m.built->update(solver->m.built, &setup);
    finish_setup(solver, start);
    workspace_refresh(solver->workspace);
}

void drop_preconditioner(HeldPreconditioner *held) {
    preconditioner_destroy(held->built);
    held->built = NULL;
}

static void drop_workspace(Solver *solver) {
    workspace_destroy(solver->workspace);
    solver->workspace = NULL;
}

// As it is, or once it is refined.
static bool leads_to(const HeldPreconditioner *held, const Plan *plan) {
    const Plan *own = &held->plan;
    return held->built && own->precond == plan->precond && own->precision == plan->precision &&
           own->ilu_effort <= plan->ilu_effort &&
           method_of(own->method)->shape == method_of(plan->method)->shape;
}

static bool suits(const HeldPreconditioner *held, const Plan *plan) {
    return leads_to(held, plan) && held->plan.ilu_effort == plan->ilu_effort;
}

// Leaves in solver->m a preconditioner that leads to the plan's, or none. At most one factorisation is held.
static void reuse_preconditioner(Solver *solver) {
    if (leads_to(&solver->m, &solver->plan))
        return;
    if (solver->m.built && solver->m.plan.precond == CGSOLVE_PRECOND_ILU) {
        solver->parked = solver->m;
        solver->m.built = NULL;
    }
    drop_preconditioner(&solver->m);
    if (leads_to(&solver->parked, &solver->plan)) {
        solver->m = solver->parked;
        solver->parked.built = NULL;
    } else if (solver->plan.precond == CGSOLVE_PRECOND_ILU) {
        drop_preconditioner(&solver->parked);
    }
}

bool solver_use_plan(Solver *solver, Plan plan) {
    if (solver->workspace && suits(&solver->m, &plan) && solver->plan.method == plan.method &&
        solver->plan.restart == plan.restart)
        return true;
    drop_workspace(solver);
    solver->plan = plan;
    reuse_preconditioner(solver);
    if (plan.precision != CGSOLVE_PRECISION_DOUBLE)
        solver_prepare_single_precision(solver);
    const PreconditionerSetup setup = preconditioner_setup(solver, plan.precond, NULL);
    if (!suits(&solver->m, &plan))
        create_preconditioner(solver, &setup);
    solver->m.plan = solver->plan;
    solver->workspace = workspace_create(&plan, &solver->outer, working_operator(solver), solver->m.built,
                                         solver->options.resident == CGSOLVE_RESIDENT_AUTO);
    if (!solver->workspace)
        drop_preconditioner(&solver->m);
    solver->fits_resident |= solver->workspace && solver->workspace->resident;
    return solver->workspace != NULL;
}

// The order waits beside the plan in use, and a factorisation that follows starts from it. The time counts as
// the last attempt's set-up.
bool solver_count_fill(Solver *solver, Plan plan) {
    if (!device_agree(solver->device))
        return true;
    PreconditionerSetup setup = preconditioner_setup(solver, plan.precond, NULL);
    setup.shape = method_of(plan.method)->shape;
    setup.effort = plan.ilu_effort = COUNT_FILL_ONLY;
    const double start = start_setup(solver);
    drop_preconditioner(&solver->parked);
    solver->parked = (HeldPreconditioner){.built = ilu_create(&setup), .plan = plan};
    share_preconditioner(solver, &solver->parked);
    note_fill(solver, &solver->parked);
    const double seconds = clock_seconds() - start;
    Attempt *last = &solver->attempts[solver->attempt_count - 1];
    last->setup_seconds += seconds;
    last->counting_cost += solver->parked.factorisation.cost.setup_seconds;
    solver->new_setup_seconds += seconds;
    const Status status = solver->device->error.status;
    if (status != STATUS_OK)
        drop_preconditioner(&solver->parked);
    solver->device->error.status = STATUS_OK;
    solver->experience.fill_counted = status != STATUS_CANCELLED;
    return status != STATUS_CANCELLED;
}

void solver_drop_stale_preconditioner(Solver *solver) {
    drop_workspace(solver);
    drop_preconditioner(&solver->m);
}

void solver_prepare_plan(Solver *solver, Plan plan) {
    solver_use_plan(solver, plan);
    if (!device_agree(solver->device) && solver->device->error.status == STATUS_CANCELLED)
        solver->device->error.status = STATUS_OK;
}

void solver_drop_plans(Solver *solver) {
    drop_workspace(solver);
    drop_preconditioner(&solver->m);
    drop_preconditioner(&solver->parked);
}
