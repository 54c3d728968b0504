// A solver's life: creation, new options, new values and destruction.
#include "solver/driver/solver.h"

#include <stdlib.h>

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "solver/api/arguments.h"

// Most solves fit, so that the history doesn't allocate during them.
enum { RESERVED_HISTORY = 32768 };

static Operator *adopt(const Solver *solver, Csr *a, Precision precision) {
    const double largest = solver->facts.largest_magnitude;
    const OperatorOptions options = {.precision = precision,
                                     .scale_exponent = precision == PRECISION_SINGLE && largest > 0
                                                           ? (int)min64(1000, -ilogb(largest))
                                                           : 0,
                                     .sigma = solver->options.sigma};
    const bool csr5 = solver->options.spmv == CGSOLVE_SPMV_CSR5;
    return (csr5 ? csr5_adopt : cusparse_adopt)(solver->device, a, &options);
}

static void drop_stage(Solver *solver) {
    stage_destroy(solver->stage);
    solver->stage = NULL;
}

static void make_single_operator(Solver *solver) {
    Csr copy = {0};
    if (operator_export_csr(solver->a, &copy))
        solver->a_single = adopt(solver, &copy, PRECISION_SINGLE);
}

static bool same_plan(const Plan *a, const Plan *b) {
    return a->method == b->method && a->precond == b->precond && a->precision == b->precision &&
           a->restart == b->restart && a->ilu_effort == b->ilu_effort;
}

bool solver_use_plan(Solver *solver, const Plan *plan) {
    if (solver->stage && same_plan(&solver->stage->plan, plan))
        return true;
    drop_stage(solver);
    const bool single = plan->precision != CGSOLVE_PRECISION_DOUBLE;
    if (single && !solver->a_single)
        make_single_operator(solver);
    if (single && !solver->outer.vector[OUTER_ASIDE])
        solver->outer.vector[OUTER_ASIDE] =
            device_zeroed(solver->device, padded_rows(solver->outer.rows), sizeof(double));
    if (!solver_refresh_facts(solver))
        return false;
    const PreconditionerSetup setup = {.a = single ? solver->a_single : solver->a,
                                       .facts = &solver->facts,
                                       .block_size = solver->options.block_size,
                                       .warnings = &solver->warnings};
    solver->stage =
        stage_create(plan, &solver->outer, setup, solver->options.resident == CGSOLVE_RESIDENT_AUTO);
    return solver->stage != NULL;
}

bool solver_refresh_facts(Solver *solver) {
    Csr copy = {0};
    if (solver->facts_stale && operator_export_csr(solver->a, &copy)) {
        solver->facts_stale = !csr_inspect(solver->device, &copy, &solver->facts);
        csr_device_free(solver->device, &copy);
    }
    return device_ok(solver->device);
}

// Before anything is uploaded. The tiles take the place of the CSR arrays, but the coded columns need room.
static void require_room(Solver *solver, const cgsolve_sparse *a) {
    if (!a || a->size < sizeof *a || a->rows < 0 || a->rows > INT32_MAX || a->nnz < 0 ||
        a->nnz > INT64_MAX / 64)
        return; // the intake names these faults
    const size_t nnz = (size_t)a->nnz, rows = (size_t)a->rows;
    device_require(solver->device, 12 * nnz + nnz / 2 + 10 * sizeof(double) * rows, "this system");
}

static void take_matrix(Solver *solver, const cgsolve_sparse *input) {
    Device *device = solver->device;
    const double start = clock_seconds();
    Csr a = {0};
    require_room(solver, input);
    solver->intake = device_ok(device) ? intake_create(device, input, &a) : NULL;
    if (!solver->intake)
        return;
    if (a.rows != a.columns)
        fail(&device->error, STATUS_BAD_INPUT, "the matrix is %d x %d, but a system needs a square one",
             a.rows, a.columns);
    else if (a.rows == 0)
        fail(&device->error, STATUS_BAD_INPUT, "the matrix is empty: it has no rows");
    if (device_ok(device) && csr_inspect(device, &a, &solver->facts)) {
        refuse_unsuitable_method(solver);
        note_empty_rows(solver, &a);
    }
    if (device_ok(device))
        solver->a = adopt(solver, &a, PRECISION_DOUBLE);
    else
        csr_device_free(device, &a);
    device_wait(device);
    solver->convert_seconds = clock_seconds() - start;
}

static void allocate_workspace(Solver *solver) {
    Device *device = solver->device;
    Engine *outer = &solver->outer;
    const int64_t rows = solver->a->rows;
    const EngineKind gpu_kind = solver->options.blas == CGSOLVE_BLAS_CUBLAS ? ENGINE_CUBLAS : ENGINE_FUSED;
    *outer = (Engine){
        .device = device, .kind = device->is_gpu ? gpu_kind : ENGINE_CPU, .rows = rows, .a = solver->a};
    for (int v = Q; v <= OUTER_TRIAL; v++)
        outer->vector[v] = device_zeroed(device, padded_rows(rows), sizeof(double));
    solver->ledger = device_zeroed(device, 1, sizeof(Ledger));
    outer->state = solver->ledger ? &solver->ledger->state : NULL;
    outer->scratch = engine_scratch_create(device, outer->kind, rows);
    outer->meter = solver->options.profile ? meter_create(device) : NULL;

    const size_t staged = device->is_gpu && rows <= STAGED_ROWS ? 2 * vector_size(solver) : 0;
    solver->looks = device_pinned_alloc(device, 2 * sizeof(Ledger) + sizeof(State) + staged);
    if (solver->looks) {
        solver->outbox = (State *)(solver->looks + 2);
        solver->staging = staged ? (double *)(solver->outbox + 1) : NULL;
    }
    for (int i = 0; i < 2; i++)
        solver->markers[i] = marker_create(device, false);
    history_reserve(&solver->history, RESERVED_HISTORY, &device->error);
}

static void build(Solver *solver, const cgsolve_sparse *a) {
    take_matrix(solver, a);
    if (device_ok(solver->device))
        allocate_workspace(solver);
    if (!device_ok(solver->device))
        return;
    const Situation situation = situation_of(solver);
    const Plan plan = first_plan(&situation);
    solver_use_plan(solver, &plan);
    device_trim(solver->device);
}

cgsolve_status cgsolve_solver_create(const cgsolve_sparse *a, const cgsolve_options *options,
                                     cgsolve_solver **solver, cgsolve_error *error) {
    if (!solver)
        return refuse_null("solver", error);
    *solver = NULL;
    Error failure = {STATUS_OK, ""};
    Solver *made = host_zeroed(&failure, 1, sizeof *made);
    if (made && read_options(options, &made->options, &failure))
        made->device = open_device(&made->options, &made->device_info, &failure);
    if (!made || !made->device) {
        free(made);
        return report_error(&failure, error);
    }
    const bool from_gpu = a && a->size >= sizeof *a && a->memory == CGSOLVE_GPU;
    device_enter(made->device, from_gpu, made->options.stream);
    build(made, a);
    device_leave(made->device);
    const cgsolve_status status = report_error(&made->device->error, error);
    if (status == CGSOLVE_OK)
        *solver = made;
    else
        cgsolve_solver_destroy(made);
    return status;
}

void cgsolve_solver_destroy(cgsolve_solver *solver) {
    if (!solver)
        return;
    Device *device = solver->device;
    device_enter(device, false, NULL);
    device_wait(device);
    drop_stage(solver);
    for (int i = 0; i < 2; i++)
        marker_destroy(device, solver->markers[i]);
    device_pinned_free(device, solver->looks);
    meter_destroy(solver->outer.meter);
    for (int v = Q; v <= OUTER_ASIDE; v++)
        device_free(device, solver->outer.vector[v]);
    device_free(device, solver->outer.scratch);
    device_free(device, solver->ledger);
    device_free(device, solver->row_emptiness);
    operator_destroy(solver->a_single);
    operator_destroy(solver->a);
    intake_destroy(solver->intake);
    device_leave(device);
    device_close(device);
    history_free(&solver->history);
    free(solver->monitor_x);
    free(solver);
}

cgsolve_status cgsolve_solver_configure(cgsolve_solver *solver, const cgsolve_options *options,
                                        cgsolve_error *error) {
    if (!solver)
        return refuse_null("solver", error);
    Error failure = {STATUS_OK, ""};
    cgsolve_options given, *held = &solver->options;
    if (read_options(options, &given, &failure)) {
        held->tol = given.tol;
        held->atol = given.atol;
        held->max_iterations = given.max_iterations;
        held->true_every = given.true_every;
        held->monitor = given.monitor;
        held->monitor_data = given.monitor_data;
        held->monitor_x = given.monitor_x;
        held->stream = given.stream;
    }
    return report_error(&failure, error);
}

static void update_jacobi(void *m, const double *diagonal) {
    jacobi_update(m, diagonal);
}

// Jacobi follows the operator that it was made from, in the same call.
static double set_operator_values(Solver *solver, Operator *a, const double *values) {
    const Stage *stage = solver->stage;
    if (!stage || stage->engine.a != a || stage->plan.precond != CGSOLVE_PRECOND_JACOBI)
        return operator_set_values(a, values, NULL);
    const DiagonalUse use = {solver->outer.vector[Q], update_jacobi, stage->engine.m};
    return operator_set_values(a, values, &use);
}

// Jacobi and none are updated in place. Any other is built again, even one that came out diagonal.
static void update_stage(Solver *solver, bool operator_replaced) {
    Stage *stage = solver->stage;
    if (!stage)
        return;
    const Plan plan = stage->plan;
    const bool in_place = plan.precond == CGSOLVE_PRECOND_JACOBI || plan.precond == CGSOLVE_PRECOND_NONE;
    if (!in_place || operator_replaced) {
        drop_stage(solver);
        solver_use_plan(solver, &plan);
        return;
    }
    if (plan.precond == CGSOLVE_PRECOND_NONE)
        identity_update(stage->engine.m, solver->facts.largest_magnitude);
    stage_refresh(stage);
}

static void replace_values(Solver *solver, const void *values, cgsolve_memory memory) {
    const double *ordered = intake_values(solver->intake, values, memory);
    if (!device_ok(solver->device))
        return;
    solver->values_refused = solver->values_replaced = solver->facts_stale = true;
    const double largest = set_operator_values(solver, solver->a, ordered);
    if (!is_finite(largest))
        intake_refuse_values(solver->intake, values, memory);
    if (!device_ok(solver->device))
        return;
    solver->facts.largest_magnitude = largest;

    // The single-precision copy keeps its scale while that suits the new values.
    Operator *single = solver->a_single;
    const bool in_use = single && solver->stage && solver->stage->engine.a == single;
    const bool keeps = in_use && largest > 0 && abs(ilogb(largest) + single->scale_exponent) < 20;
    if (keeps)
        set_operator_values(solver, single, ordered);
    else
        solver->a_single = NULL;
    update_stage(solver, in_use && !keeps);
    if (!keeps)
        operator_destroy(single);
    solver->values_refused = !device_ok(solver->device);
}

cgsolve_status cgsolve_solver_set_values(cgsolve_solver *solver, const void *values, cgsolve_memory memory,
                                         cgsolve_error *error) {
    if (!solver)
        return refuse_null("solver", error);
    Device *device = solver->device;
    device_enter(device, memory == CGSOLVE_GPU, solver->options.stream);
    replace_values(solver, values, memory);
    intake_release_values(solver->intake);
    device_leave(device);
    return report_error(&device->error, error);
}
