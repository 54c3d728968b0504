// New values on the same pattern, and how the facts, the operators and the plan follow them.
#include <stdlib.h>

#include "solver/driver/solver.h"
#include "solver/driver/value_sample.h"

// The single-precision copy keeps its scale while new values lie within so many powers of two of it.
enum { SCALE_DRIFT = 20 };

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
        solver_inspect(solver, &copy);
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
    const bool keeps = solver->options.keep_precond != 0;
    if (!keeps)
        drop_preconditioner(&solver->parked);
    const bool plan_stays = inspect_new_values(solver, values, diagonal) && solver->workspace;
    warn_of_unused_hints(solver);
    const bool updates = update_single_precision(solver, values, diagonal) && plan_stays &&
                         (keeps || (solver->m.built->update && !solver->m.wear.rebuild_due));
    if (updates && keeps)
        workspace_refresh(solver->workspace);
    else if (updates && device_ok(solver->device))
        solver_update_preconditioner(solver, diagonal);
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
