// cgsolve_solve and cgsolve_solve_columns: checks and moves the vectors, and describes the result.
#include <inttypes.h>
#include <string.h>

#include "solver/api/arguments.h"
#include "solver/auto/advice.h"
#include "solver/driver/solver.h"

// Returns x0 where the device can copy it from. A large or renumbered one waits in the trial vector.
static const double *take_vectors(Solver *solver, const double *b, const double *x0, bool on_host) {
    Device *device = solver->device;
    void **vector = solver->outer.vector;
    const size_t size = vector_size(solver);
    if (!is_in_callers_order(solver)) {
        take_renumbered(solver, b, on_host, OUTER_B);
        if (x0)
            take_renumbered(solver, x0, on_host, OUTER_TRIAL);
        device_wait(device);
        return x0 ? vector[OUTER_TRIAL] : NULL;
    }
    if (!on_host || !device->is_gpu) {
        device_copy(device, vector[OUTER_B], b, size);
        return x0;
    }
    if (solver->staging) {
        device_copy(device, vector[OUTER_B], memcpy(solver->staging, b, size), size);
        return x0 ? memcpy(solver->staging + solver->outer.rows, x0, size) : NULL;
    }
    device_upload(device, vector[OUTER_B], b, size);
    if (x0)
        device_upload(device, vector[OUTER_TRIAL], x0, size);
    device_wait(device);
    return x0 ? vector[OUTER_TRIAL] : NULL;
}

static void give_x(Solver *solver, double *x, bool on_host) {
    if (solver->x_staged)
        memcpy(x, solver->staging + solver->outer.rows, vector_size(solver));
    else
        give_in_callers_order(solver, x, on_host);
}

static void describe(const Solver *solver, cgsolve_result *result) {
    result->reason = solver->attempts[solver->attempt_count - 1].reason;
    result->attempts = solver->attempt_count;
    result->iterations = solver->history.count - 1;
    const Settling *settling = &solver->settling;
    result->residual = settling->rows ? settling->residual : solver->best_norm;
    result->b_norm = settling->rows ? settling->b_norm : solver->seen.norm.b;
    result->relative_residual = result->residual == 0 ? 0 : result->residual / result->b_norm;
    result->settled_rows = settling->rows;
    result->rest_b_norm = solver->seen.norm.b;
    result->rest_relative_residual = over_b(solver, solver->best_norm);
    result->new_setup_seconds = solver->new_setup_seconds;
    result->solve_seconds = solver->scaling_seconds;
    result->convert_seconds = solver->convert_seconds;
    result->startup_seconds = solver->startup_seconds;
    for (int i = 0; i < solver->attempt_count; i++) {
        result->setup_seconds += solver->attempts[i].setup_seconds;
        result->solve_seconds += solver->attempts[i].solve_seconds;
    }
    result->device_bytes = (int64_t)solver->device->bytes_held;
    const SolveContext context = context_of(solver);
    write_advice(&context, result->advice, sizeof result->advice);
}

static void solve(Solver *solver, const double *b, const double *x0, double *x, bool on_host,
                  cgsolve_result *result) {
    solver->x_wanted_on_host = on_host && is_in_callers_order(solver);
    solver->x_staged = false;
    solver_run(solver, take_vectors(solver, b, x0, on_host));
    if (device_ok(solver->device)) {
        describe(solver, result);
        give_x(solver, x, on_host);
    }
    solver->new_setup_seconds = 0;
}

static void check_arguments(Solver *solver, const cgsolve_columns *columns) {
    Device *device = solver->device;
    const cgsolve_memory memory = (cgsolve_memory)columns->memory;
    if (!check_range(&device->error, "the columns' ", "count", columns->count, INT32_MAX))
        return;
    const int64_t entries = columns->count * callers_rows(solver);
    check_array(device, "b", columns->b, entries, sizeof(double), memory);
    check_array(device, "x", columns->x, entries, sizeof(double), memory);
    if (columns->x0)
        check_array(device, "x0", columns->x0, entries, sizeof(double), memory);
    if (solver->values_refused)
        fail(&device->error, STATUS_BAD_INPUT, "the matrix's last values were refused; set new ones first");
}

cgsolve_status cgsolve_solve_columns(cgsolve_solver *solver, const cgsolve_columns *given,
                                     cgsolve_error *error) {
    if (!solver || !given)
        return refuse_null(solver ? "columns" : "solver", error);
    Device *device = solver->device;
    Error failure = {0};
    cgsolve_columns columns = CGSOLVE_INIT(cgsolve_columns);
    read_sized(&columns, sizeof columns, given, offsetof(cgsolve_columns, results), "cgsolve_columns",
               &failure);
    device_enter(device, columns.memory == CGSOLVE_GPU, solver->options.stream);
    if (failure.status != STATUS_OK)
        fail(&device->error, failure.status, "%s", failure.message);
    check_arguments(solver, &columns);
    device_agree(device);
    const int64_t rows = callers_rows(solver);
    for (int64_t c = 0; c < columns.count && device_agree(device); c++) {
        cgsolve_result full = CGSOLVE_INIT(cgsolve_result);
        solver->column = c;
        solve(solver, columns.b + c * rows, columns.x0 ? columns.x0 + c * rows : NULL, columns.x + c * rows,
              columns.memory == CGSOLVE_HOST, &full);
        end_collective_call(solver);
        if (!device_ok(device))
            break;
        solver->skipping |= full.reason == CGSOLVE_INTERRUPTED;
        if (columns.results) {
            cgsolve_result *own =
                (cgsolve_result *)((char *)columns.results + c * (int64_t)columns.results->size);
            own->size = columns.results->size;
            write_sized(own, &full, sizeof full);
        }
        if (columns.solved)
            columns.solved(c, &full, columns.data);
    }
    solver->skipping = false;
    if (!device_ok(device))
        solver->attempt_count = 0;
    device_leave(device);
    return report_error(&device->error, error);
}

cgsolve_status cgsolve_solve(cgsolve_solver *solver, const double *b, const double *x0, double *x,
                             cgsolve_memory memory, cgsolve_result *result, cgsolve_error *error) {
    const cgsolve_columns one = {sizeof one, 1, b, x0, x, memory, .results = result};
    return cgsolve_solve_columns(solver, &one, error);
}
