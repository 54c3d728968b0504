// A solver's life: creation, new options, new values and destruction.
#include <stdlib.h>

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "solver/api/arguments.h"
#include "solver/api/callbacks.h"
#include "solver/api/hints.h"
#include "solver/api/import.h"
#include "solver/driver/solver.h"

// Most solves fit, so that the history doesn't allocate during them.
enum { RESERVED_HISTORY = 32768 };

static void take_matrix(Solver *solver, const cgsolve_sparse *input) {
    Device *device = solver->device;
    const double start = clock_seconds();
    Csr a = {0};
    require_room_for_system(device, input);
    solver->import = device_ok(device)
                         ? import_for_vectors(device, input, solver->options.complex_vectors != 0, &a)
                         : NULL;
    if (!solver->import)
        return;
    solver->halo = import_take_halo(solver->import);
    if (!solver->halo && a.rows != a.columns)
        fail(&device->error, STATUS_BAD_INPUT,
             "the matrix is %d x %d, but a system needs a square one; for a least squares solution, solve "
             "%s, or use LSQR (in Python, scipy.sparse.linalg.lsqr takes a cgsolve.Operator)",
             a.rows, a.columns, a.rows > a.columns ? "A'A x = A'b" : "AA'y = b and take x = A'y");
    else if ((solver->halo ? halo_global_count(solver->halo) : a.rows) == 0)
        fail(&device->error, STATUS_BAD_INPUT, "the matrix is empty: it has no rows");
    if (a.is_complex && solver->options.precision != CGSOLVE_PRECISION_DOUBLE)
        fail(&device->error, STATUS_BAD_ARGUMENT,
             "the precision %s doesn't take complex values yet; use double",
             cgsolve_precision_name(solver->options.precision));
    if (ranks_any(device->ranks, &device->error, a.is_complex) && !a.is_complex)
        fail(&device->error, STATUS_BAD_ARGUMENT, "the system is complex on some ranks, but real on others");
    solver_take_matrix(solver, &a);
    device_wait(device);
    solver->convert_seconds = clock_seconds() - start;
}

static void allocate_outer(Solver *solver) {
    Device *device = solver->device;
    Engine *outer = &solver->outer;
    const int64_t rows = solver->a->rows;
    const cgsolve_engine gpu_kind =
        solver->options.blas == CGSOLVE_BLAS_CUBLAS ? CGSOLVE_ENGINE_CUBLAS : CGSOLVE_ENGINE_FUSED;
    *outer = (Engine){.device = device,
                      .kind = device->is_gpu ? gpu_kind : CGSOLVE_ENGINE_CPU,
                      .precision = solver->a->precision,
                      .rows = rows,
                      .a = solver->a};
    outer->schedules = engine_schedules(outer->kind, outer->precision);
    for (int v = Q; v <= OUTER_TRIAL; v++)
        outer->vector[v] = device_zeroed(device, padded_rows(rows), entry_size(solver));
    solver->largest_boundary_value = device_alloc(device, 1, sizeof(int64_t));
    solver->live = device_zeroed(device, 1, sizeof(Snapshot));
    outer->state = solver->live ? &solver->live->state : NULL;
    outer->scratch = outer->schedules->create_scratch(device, rows);
    outer->profiler = solver->options.profile ? profiler_create(device) : NULL;

    const size_t staged = device->is_gpu && rows <= STAGED_ROWS ? 2 * vector_size(solver) : 0;
    solver->polled = device_pinned_alloc(device, 2 * sizeof(Snapshot) + sizeof(State) + staged);
    if (solver->polled) {
        solver->outgoing = (State *)(solver->polled + 2);
        solver->staging = staged ? (double *)(solver->outgoing + 1) : NULL;
    }
    for (int i = 0; i < 2; i++)
        solver->markers[i] = marker_create(device, false);
    history_reserve(&solver->history, RESERVED_HISTORY, &device->error);
}

static void build(Solver *solver, const cgsolve_sparse *a, const GivenCallbacks *given) {
    solver->callers_m_is_unsymmetric = given->m.apply && !given->m.symmetric;
    if (given->a.apply) {
        solver->callers_a =
            open_callback(solver->device, &given->a, "operator", given->a.rows,
                          solver->options.complex_vectors ? PRECISION_COMPLEX : PRECISION_DOUBLE);
        solver_take_operator(solver, given->a.symmetric != 0);
    } else {
        take_matrix(solver, a);
    }
    if (device_ok(solver->device) && given->m.apply)
        solver->callers_m =
            open_callback(solver->device, &given->m, "preconditioner", solver->a->rows, solver->a->precision);
    if (device_ok(solver->device))
        describe_sharing(solver);
    if (device_ok(solver->device))
        import_hints(solver);
    if (device_ok(solver->device))
        allocate_outer(solver);
    if (!device_ok(solver->device))
        return;
    solver->experience.unavailable[CGSOLVE_PRECOND_SCHUR] = solver->halo != NULL;
    const SolveContext context = context_of(solver);
    solver_prepare_plan(solver, first_plan(&context));
    device_trim(solver->device);
    solver_warm_up(solver);
}

static void refuse_on_ranks(const cgsolve_options *options, Error *error) {
    if (options->precond == CGSOLVE_PRECOND_SCHUR)
        refuse_ranks(options, "the preconditioner schur", error);
    if (options->constraints)
        refuse_ranks(options, "the constraints, which only schur uses,", error);
}

// With its options and its device. If any rank fails, all get NULL.
static Solver *open_solver(const cgsolve_options *given, const cgsolve_callback *products,
                           GivenCallbacks *callbacks, bool has_place, Error *error) {
    cgsolve_options options;
    read_options(given, &options, error);
    read_callbacks(products, &options, callbacks, error);
    Ranks *ranks = ranks_of_caller(options.ranks, error);
    if (!has_place)
        fail(error, STATUS_BAD_ARGUMENT, "solver is NULL");
    refuse_unlike_options(ranks, &options, error);
    refuse_on_ranks(&options, error);
    Solver *solver = error->status == STATUS_OK ? host_zeroed(error, 1, sizeof *solver) : NULL;
    if (solver) {
        solver->options = options;
        solver->device = open_device(&options, &solver->device_info, error);
    }
    if (ranks_agree(ranks, error))
        return solver;
    if (solver && solver->device)
        close_device(solver->device, &options);
    free(solver);
    return NULL;
}

// From `products` unless that is NULL.
static cgsolve_status create(const cgsolve_sparse *a, const cgsolve_callback *products,
                             const cgsolve_options *options, cgsolve_solver **solver, cgsolve_error *error) {
    const double start = clock_seconds();
    Error failure = {0};
    if (solver)
        *solver = NULL;
    GivenCallbacks callbacks = {0};
    Solver *made = open_solver(options, products, &callbacks, solver != NULL, &failure);
    if (!made || !solver)
        return report_error(&failure, error);
    const bool from_gpu =
        (a && a->size >= sizeof *a && a->memory == CGSOLVE_GPU) || made->options.hint_memory == CGSOLVE_GPU;
    device_enter(made->device, from_gpu, made->options.stream);
    if (has_several_ranks(&made->options))
        device_join(made->device, made->options.ranks, (Transport)made->options.transport);
    build(made, a, &callbacks);
    end_collective_call(made);
    device_leave(made->device);
    made->startup_seconds = clock_seconds() - start - made->convert_seconds - made->new_setup_seconds;
    const cgsolve_status status = report_error(&made->device->error, error);
    if (status == CGSOLVE_OK)
        *solver = made;
    else
        cgsolve_solver_destroy(made);
    return status;
}

cgsolve_status cgsolve_solver_create(const cgsolve_sparse *a, const cgsolve_options *options,
                                     cgsolve_solver **solver, cgsolve_error *error) {
    return create(a, NULL, options, solver, error);
}

cgsolve_status cgsolve_solver_create_matrix_free(const cgsolve_callback *a, const cgsolve_options *options,
                                                 cgsolve_solver **solver, cgsolve_error *error) {
    if (solver)
        *solver = NULL;
    return a ? create(NULL, a, options, solver, error) : refuse_null("the operator", error);
}

void cgsolve_solver_destroy(cgsolve_solver *solver) {
    if (!solver)
        return;
    Device *device = solver->device;
    device_enter(device, false, NULL);
    device_wait(device);
    solver_release_setup(solver);
    release_hints(solver);
    callback_close(device, &solver->callers_a);
    callback_close(device, &solver->callers_m);
    for (int i = 0; i < 2; i++)
        marker_destroy(device, solver->markers[i]);
    device_pinned_free(device, solver->polled);
    profiler_destroy(solver->outer.profiler);
    for (int v = Q; v <= OUTER_ASIDE; v++)
        device_free(device, solver->outer.vector[v]);
    device_free_each(device, solver->outer.scratch, solver->largest_boundary_value, solver->live);
    import_destroy(solver->import);
    halo_destroy(solver->halo);
    device_leave(device);
    close_device(device, &solver->options);
    history_free(&solver->history);
    free(solver->monitor_x);
    free(solver);
}

cgsolve_status cgsolve_solver_configure(cgsolve_solver *solver, const cgsolve_options *options,
                                        cgsolve_error *error) {
    if (!solver)
        return refuse_null("solver", error);
    Error failure = {0};
    cgsolve_options given;
    read_options(options, &given, &failure);
    refuse_unlike_options(solver->device->ranks, &given, &failure);
    if (failure.status == STATUS_OK)
        take_changeable_options(&solver->options, &given);
    return report_error(&failure, error);
}

cgsolve_status cgsolve_solver_set_values(cgsolve_solver *solver, const void *values, cgsolve_memory memory,
                                         cgsolve_error *error) {
    if (!solver)
        return refuse_null("solver", error);
    if (!solver->import) {
        Error failure = {0};
        fail(&failure, STATUS_BAD_ARGUMENT,
             "an operator has no values to set; change what its callback computes");
        return report_error(&failure, error);
    }
    Device *device = solver->device;
    device_enter(device, memory == CGSOLVE_GPU, solver->options.stream);
    const double *ordered = import_values(solver->import, values, memory);
    if (device_agree(device)) {
        if (!solver_take_values(solver, ordered))
            import_refuse_values(solver->import, values, memory);
        solver->values_refused = !device_agree(device);
    }
    end_collective_call(solver);
    import_release_values(solver->import);
    device_leave(device);
    return report_error(&device->error, error);
}
