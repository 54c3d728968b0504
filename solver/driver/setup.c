// What a solver builds before it iterates, and how that follows a new plan or new values.
#include <stdlib.h>

#include "runtime/clock.h"
#include "solver/driver/solver.h"

// The single-precision copy keeps its scale while new values lie within so many powers of two of it.
enum { SCALE_DRIFT = 20 };

static Operator *adopt(const Solver *solver, Csr *a, Precision precision) {
    const double largest = solver->facts.largest_magnitude;
    const bool scaled = precision == PRECISION_SINGLE && largest > 0;
    const OperatorOptions options = {.precision = precision,
                                     .scale_exponent = scaled ? (int)min64(1000, -ilogb(largest)) : 0,
                                     .sigma = solver->options.sigma,
                                     .cusparse = solver->options.spmv == CGSOLVE_SPMV_CUSPARSE};
    return operator_adopt(solver->device, a, &options);
}

void solver_take_matrix(Solver *solver, Csr *a) {
    if (device_ok(solver->device) && csr_inspect(solver->device, a, &solver->facts)) {
        refuse_unsuitable_method(solver);
        note_empty_rows(solver, a);
    }
    solver->a = adopt(solver, a, PRECISION_DOUBLE);
}

bool solver_refresh_facts(Solver *solver) {
    Csr copy;
    if (solver->facts_stale && operator_export_csr(solver->a, &copy)) {
        solver->facts_stale = !csr_inspect(solver->device, &copy, &solver->facts);
        csr_device_free(solver->device, &copy);
    }
    return device_ok(solver->device);
}

static void prepare_single_precision(Solver *solver) {
    Csr copy;
    if (!solver->a_single && operator_export_csr(solver->a, &copy))
        solver->a_single = adopt(solver, &copy, PRECISION_SINGLE);
    if (!solver->outer.vector[OUTER_ASIDE])
        solver->outer.vector[OUTER_ASIDE] =
            device_zeroed(solver->device, padded_rows(solver->outer.rows), sizeof(double));
}

static PreconditionerSetup preconditioner_setup(Solver *solver, const double *diagonal) {
    return (PreconditionerSetup){.a = solver->plan.precision == CGSOLVE_PRECISION_DOUBLE ? solver->a
                                                                                         : solver->a_single,
                                 .facts = &solver->facts,
                                 .shape = method_of(solver->plan.method)->shape,
                                 .block_size = solver->options.block_size,
                                 .effort = solver->plan.ilu_effort,
                                 .warnings = &solver->warnings,
                                 .diagonal = diagonal,
                                 .progress = &solver->progress};
}

#define CREATE_ENTRY(id, name, create) [CGSOLVE_PRECOND_##id] = create,

static void create_preconditioner(Solver *solver, const PreconditionerSetup *setup) {
    static Preconditioner *(*const creators[])(const PreconditionerSetup *) = {PRECONDITIONERS(CREATE_ENTRY)};
    if (!solver_refresh_facts(solver) || !device_wait(solver->device))
        return;
    solver->progress = (Progress){solver->options.setup_monitor, solver->options.monitor_data, 0};
    const double start = clock_seconds();
    solver->m = creators[solver->plan.precond](setup);
    device_wait(solver->device);
    solver->setup_seconds = clock_seconds() - start;
    solver->setup_counted = false;
}

static void drop_plan(Solver *solver, bool keep_preconditioner) {
    workspace_destroy(solver->workspace);
    solver->workspace = NULL;
    if (keep_preconditioner)
        return;
    preconditioner_destroy(solver->m);
    solver->m = NULL;
}

static bool same_preconditioner(const Plan *a, const Plan *b) {
    return a->precond == b->precond && a->precision == b->precision && a->ilu_effort == b->ilu_effort &&
           method_of(a->method)->shape == method_of(b->method)->shape;
}

bool solver_use_plan(Solver *solver, Plan plan) {
    const bool keeps_m = solver->m && same_preconditioner(&solver->plan, &plan);
    if (keeps_m && solver->plan.method == plan.method && solver->plan.restart == plan.restart)
        return true;
    drop_plan(solver, keeps_m);
    solver->plan = plan;
    if (plan.precision != CGSOLVE_PRECISION_DOUBLE)
        prepare_single_precision(solver);
    const PreconditionerSetup setup = preconditioner_setup(solver, NULL);
    if (!keeps_m)
        create_preconditioner(solver, &setup);
    solver->workspace = workspace_create(&plan, &solver->outer, setup.a, solver->m,
                                         solver->options.resident == CGSOLVE_RESIDENT_AUTO);
    if (!solver->workspace)
        drop_plan(solver, false);
    return solver->workspace != NULL;
}

void solver_prepare_plan(Solver *solver, Plan plan) {
    if (!solver_use_plan(solver, plan) && solver->device->error.status == STATUS_CANCELLED)
        solver->device->error.status = STATUS_OK;
}

bool solver_take_values(Solver *solver, const double *values) {
    double *diagonal = solver->m && solver->m->update ? solver->outer.vector[Q] : NULL;
    const double largest = operator_set_values(solver->a, values, diagonal);
    solver->values_replaced = solver->facts_stale = true;
    if (!is_finite(largest) || !device_ok(solver->device))
        return is_finite(largest);
    solver->facts.largest_magnitude = largest;

    const bool planned = solver->m != NULL,
               single = planned && solver->plan.precision != CGSOLVE_PRECISION_DOUBLE;
    const bool keeps_single =
        single && largest > 0 && abs(ilogb(largest) + solver->a_single->scale_exponent) < SCALE_DRIFT;
    if (keeps_single)
        operator_set_values(solver->a_single, values, diagonal);
    if (diagonal && single == keeps_single) {
        const PreconditionerSetup setup = preconditioner_setup(solver, diagonal);
        solver->m->update(solver->m, &setup);
        workspace_refresh(solver->workspace);
    } else {
        drop_plan(solver, false);
    }
    if (!keeps_single) {
        operator_destroy(solver->a_single);
        solver->a_single = NULL;
    }
    if (planned)
        solver_prepare_plan(solver, solver->plan);
    return true;
}

void solver_release_setup(Solver *solver) {
    drop_plan(solver, false);
    device_free(solver->device, solver->row_emptiness);
    operator_destroy(solver->a_single);
    operator_destroy(solver->a);
}
