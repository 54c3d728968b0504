// What a solver builds before it iterates, and how that follows a new plan or new values.
#include <stdlib.h>

#include "precond/by_parts.h"
#include "runtime/clock.h"
#include "solver/driver/solver.h"
#include "solver/driver/value_sample.h"
#include "spmv/matrix_free.h"

// The single-precision copy keeps its scale while new values lie within so many powers of two of it.
enum { SCALE_DRIFT = 20 };

static OperatorOptions tiling_in(const Solver *solver, Precision precision) {
    const double largest = solver->facts.largest_magnitude;
    const bool scaled = precision == PRECISION_SINGLE && largest > 0;
    OperatorOptions options = tiling_for_solves(&solver->facts, &solver->options);
    options.precision = precision;
    options.halo = solver->halo;
    options.scale_exponent = scaled ? (int)min64(1000, -ilogb(largest)) : 0;
    return options;
}

static Operator *adopt(const Solver *solver, Csr *a, Precision precision) {
    const OperatorOptions options = tiling_in(solver, precision);
    return operator_adopt(solver->device, a, &options);
}

static void derive_working_facts(Solver *solver) {
    solver->working_facts = facts_for_methods(&solver->facts, solver->needs_settling);
    if (solver->callers_m_is_unsymmetric && solver->options.method == CGSOLVE_METHOD_AUTO)
        solver->working_facts.nearly_symmetric = false;
}

static void forget_inspection(Solver *solver) {
    device_free_each(solver->device, solver->rows.traits, solver->rows.largest, solver->complex_diagonal);
    value_sample_destroy(solver->device, solver->sample);
    solver->rows = (RowFacts){0};
    solver->sample = NULL;
    solver->complex_diagonal = NULL;
}

// Messages name the first such entry in the caller's order, which only the matrix in that order can tell.
static void name_callers_rows(Solver *solver, const Csr *a) {
    CsrFacts *facts = &solver->facts, callers;
    const cgsolve_method method = solver->options.method;
    const bool refused =
        !facts->nearly_symmetric && method != CGSOLVE_METHOD_AUTO && method_of(method)->needs_symmetry;
    Csr restored = {0};
    if (solver->renumbering.old_row && (refused || facts->zero_diagonals) &&
        matrix_in_old_order(solver->device, &solver->renumbering, a, &restored) &&
        csr_inspect(solver->device, &restored, &callers))
        *facts = callers;
    csr_device_free(solver->device, &restored);
}

// First values and new ones alike.
static void inspect(Solver *solver, const Csr *a) {
    const CsrFacts *facts = &solver->facts;
    const cgsolve_method method = solver->options.method;
    forget_inspection(solver);
    if (!device_ok(solver->device) ||
        !csr_inspect_rows(solver->device, a, solver->halo, &solver->facts, &solver->rows))
        return;
    name_callers_rows(solver, a);
    solver->facts_stale = false;
    solver->needs_settling = isolated_rows_spoil_symmetry(facts) &&
                             (method == CGSOLVE_METHOD_AUTO || method_of(method)->needs_symmetry);
    derive_working_facts(solver);
    refuse_unsuitable_method(solver);
    if (facts->boundary_rows || rows_differ_widely(facts))
        return;
    device_free_each(solver->device, solver->rows.largest, facts->empty_rows ? NULL : solver->rows.traits);
    solver->rows = (RowFacts){.traits = facts->empty_rows ? solver->rows.traits : NULL};
}

void solver_take_matrix(Solver *solver, Csr *a) {
    if (solver->halo)
        solver->redistribution = redistribute_for_solves(solver->device, a, &solver->halo, &solver->options);
    solver->ilu_budget = factorisation_budget(a->rows, a->nnz);
    inspect(solver, a);
    if (!solver->halo)
        solver->renumbering = renumber_for_solves(solver->device, a, &solver->facts, &solver->options);
    renumber_row_facts(solver->device, &solver->renumbering, &solver->rows);
    solver->a = adopt(solver, a, PRECISION_DOUBLE);
    if (device_ok(solver->device))
        share_operator_facts(solver);
}

// Asking for a method that needs symmetry vouches for it.
void solver_take_operator(Solver *solver, bool symmetric) {
    const cgsolve_method method = solver->options.method;
    symmetric |= method != CGSOLVE_METHOD_AUTO && method_of(method)->needs_symmetry;
    solver->a = matrix_free_create(solver->device, &solver->callers_a);
    const bool is_complex = solver->callers_a.precision == PRECISION_COMPLEX;
    solver->facts = (CsrFacts){.rows = solver->callers_a.rows,
                               .is_complex = is_complex,
                               .has_imaginary_parts = is_complex,
                               .symmetric = symmetric,
                               .nearly_symmetric = symmetric,
                               .unconjugated = is_complex && method == CGSOLVE_METHOD_COCG};
    derive_working_facts(solver);
}

// The facts that the sample of new values can miss. The others stay, since a solve may be using them.
bool solver_refresh_facts(Solver *solver) {
    Csr copy = {0};
    CsrFacts fresh, *facts = &solver->facts;
    if (solver->facts_stale && operator_export_csr(solver->a, &copy) &&
        csr_inspect_rows(solver->device, &copy, solver->halo, &fresh, NULL)) {
        facts->symmetric = fresh.symmetric;
        facts->nearly_symmetric = fresh.nearly_symmetric;
        facts->isolated_rows_are_read = fresh.isolated_rows_are_read;
        facts->dominant_rows = fresh.dominant_rows;
        facts->balanced_rows = fresh.balanced_rows;
        facts->zero_sum_rows = fresh.zero_sum_rows;
        derive_working_facts(solver);
        solver->facts_stale = false;
    }
    csr_device_free(solver->device, &copy);
    return device_ok(solver->device);
}

static void prepare_single_precision(Solver *solver) {
    Csr copy;
    if (!solver->a_single && operator_export_csr(solver->a, &copy))
        solver->a_single = adopt(solver, &copy, PRECISION_SINGLE);
}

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
    const OperatorOptions tiling = tiling_in(solver, PRECISION_DOUBLE);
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

static void drop_preconditioner(HeldPreconditioner *held) {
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
        prepare_single_precision(solver);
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

// Returns whether the plan in use still suits the values. It doesn't where a new solver would start
// otherwise.
static bool inspect_new_values(Solver *solver, const double *values, double *diagonal) {
    solver->facts_stale = true;
    if (solver->sample && !solver->values_refused &&
        !ranks_any(solver->device->ranks, &solver->device->error,
                   !value_sample_agrees(solver->device, solver->sample, values, diagonal)))
        return true;
    const SolveContext context = context_of(solver);
    const CsrFacts before = solver->working_facts;
    const bool needed_settling = solver->needs_settling;
    const cgsolve_method method = first_plan(&context).method;
    Csr copy;
    if (operator_export_csr(solver->a, &copy))
        inspect(solver, &copy);
    if (device_ok(solver->device) && !copy.is_complex)
        solver->sample = value_sample_create(solver->device, &copy, &solver->facts, solver->rows);
    csr_device_free(solver->device, &copy);
    return first_plan(&context).method == method &&
           before.nearly_symmetric == solver->working_facts.nearly_symmetric &&
           before.unconjugated == solver->facts.unconjugated &&
           before.has_imaginary_parts == solver->facts.has_imaginary_parts &&
           needed_settling == solver->needs_settling;
}

// The single-precision copy keeps its scale while it is in use and that suits the values. Returns whether the
// plan's operator is still the same one.
static bool update_single_precision(Solver *solver, const double *values, double *diagonal) {
    const double largest = solver->facts.largest_magnitude;
    const bool in_use = solver->workspace && solver->plan.precision != CGSOLVE_PRECISION_DOUBLE;
    if (in_use && largest > 0 && abs(ilogb(largest) + solver->a_single->scale_exponent) < SCALE_DRIFT) {
        operator_set_values(solver->a_single, values, diagonal);
        return true;
    }
    if (in_use)
        solver_drop_plans(solver);
    operator_destroy(solver->a_single);
    solver->a_single = NULL;
    return !in_use;
}

static void update_preconditioner(Solver *solver, const double *diagonal) {
    const PreconditionerSetup setup = preconditioner_setup(solver, solver->plan.precond, diagonal);
    const double start = start_setup(solver);
    solver->m.built->update(solver->m.built, &setup);
    finish_setup(solver, start);
    workspace_refresh(solver->workspace);
}

static bool take_ordered_values(Solver *solver, const double *values) {
    double *diagonal = solver->outer.vector[Q];
    double largest = operator_set_values(solver->a, values, diagonal);
    if (!is_finite(largest))
        return false;
    largest = ranks_largest(solver->device->ranks, &solver->device->error, largest);
    if (!device_ok(solver->device))
        return true;
    solver->facts.smallest_row *=
        solver->facts.largest_magnitude > 0 ? largest / solver->facts.largest_magnitude : 0;
    solver->facts.largest_magnitude = solver->working_facts.largest_magnitude = largest;
    solver->warnings.count = solver->solve_warnings.count = 0;
    solver->ilu_budget = factorisation_budget(solver->a->rows, solver->a->nnz);
    solver->experience.value_changes++;
    share_operator_facts(solver);
    warn_of_unused_hints(solver);
    const bool keeps = solver->options.keep_precond != 0;
    if (!keeps)
        drop_preconditioner(&solver->parked);
    const bool plan_stays = inspect_new_values(solver, values, diagonal) && solver->workspace;
    const bool updates = update_single_precision(solver, values, diagonal) && plan_stays &&
                         (keeps || (solver->m.built->update && !solver->m.wear.rebuild_due));
    if (updates && keeps)
        workspace_refresh(solver->workspace);
    else if (updates && device_ok(solver->device))
        update_preconditioner(solver, diagonal);
    if (updates)
        solver->m.wear.stale = is_strong(solver->plan.precond);
    if (!device_agree(solver->device) || !updates)
        solver_drop_plans(solver);
    const SolveContext context = context_of(solver);
    solver_prepare_plan(solver, plan_stays ? solver->plan : first_plan(&context));
    return true;
}

static bool take_moved_values(Solver *solver, const double *values) {
    double *moved = values_to_new_ranks(solver->device, &solver->redistribution, values);
    const bool finite = !device_ok(solver->device) || (moved && take_ordered_values(solver, moved));
    device_free(solver->device, moved);
    return finite;
}

bool solver_take_values(Solver *solver, const double *values) {
    if (rows_have_moved(&solver->redistribution))
        return take_moved_values(solver, values);
    if (!solver->renumbering.old_row)
        return take_ordered_values(solver, values);
    double *ordered = device_alloc(solver->device, solver->a->nnz, entry_size(solver));
    values_to_new_order(solver->device, &solver->renumbering, values, ordered);
    const bool finite = !device_ok(solver->device) || take_ordered_values(solver, ordered);
    device_free(solver->device, ordered);
    return finite;
}

void solver_release_setup(Solver *solver) {
    redistribution_free(&solver->redistribution);
    renumbering_free(solver->device, &solver->renumbering);
    device_free(solver->device, solver->reordered_x);
    solver_drop_plans(solver);
    batch_engine_destroy(solver->side_by_side);
    forget_inspection(solver);
    operator_destroy(solver->a_single);
    operator_destroy(solver->a);
}
