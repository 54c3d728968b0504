// cgsolve_solve and cgsolve_solve_columns: their checks, and where their results go.
#include <inttypes.h>
#include <string.h>

#include "solver/api/arguments.h"
#include "solver/driver/solver.h"

static void check_counts(Device *device, const cgsolve_columns *columns) {
    const int64_t width = columns->width;
    check_range(&device->error, "the columns' ", "count", columns->count, INT32_MAX);
    if (width != 0 && width != 1 && width != 4 && width != 8 && width != 16)
        fail(&device->error, STATUS_BAD_ARGUMENT,
             "the columns' width is %" PRId64 ", but must be 0, 1, 4, 8 or 16", width);
    const int64_t most = ranks_most(device->ranks, &device->error, columns->count);
    if (columns->count != most)
        fail(&device->error, STATUS_BAD_ARGUMENT,
             "b has %" PRId64 " columns, but %" PRId64 " on another rank", columns->count, most);
}

static void check_arguments(Solver *solver, const cgsolve_columns *columns) {
    Device *device = solver->device;
    const cgsolve_memory memory = (cgsolve_memory)columns->memory;
    check_counts(device, columns);
    if (!device_ok(device))
        return;
    const int64_t entries = columns->count * doubles_in(solver, callers_rows(solver));
    check_array(device, "b", columns->b, entries, sizeof(double), memory);
    check_array(device, "x", columns->x, entries, sizeof(double), memory);
    if (columns->x0)
        check_array(device, "x0", columns->x0, entries, sizeof(double), memory);
    if (solver->values_refused)
        fail(&device->error, STATUS_BAD_INPUT, "the matrix's last values were refused; set new ones first");
}

static void pass_on_result(int64_t column, const cgsolve_result *result, void *data) {
    const cgsolve_columns *columns = data;
    if (columns->results) {
        const size_t size = columns->results->size;
        cgsolve_result *own = (cgsolve_result *)((char *)columns->results + (size_t)column * size);
        own->size = size;
        write_sized(own, result, sizeof *result);
    }
    if (columns->solved)
        columns->solved(column, result, columns->data);
}

static void name_column(Error *error, int64_t column) {
    Error named = {.shared = error->shared};
    fail(&named, error->status, "column %" PRId64 " of b: %s", column + 1, error->message);
    *error = named;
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
    cgsolve_columns checked = columns;
    checked.solved = pass_on_result;
    checked.data = &columns;
    solver_run_columns(solver, &checked);
    if (!device_ok(device)) {
        end_collective_call(solver);
        solver->attempt_count = 0;
    }
    if (device->error.status == STATUS_BAD_INPUT && columns.count > 1 && solver->column >= 0)
        name_column(&device->error, solver->column);
    device_leave(device);
    return report_error(&device->error, error);
}

cgsolve_status cgsolve_solve(cgsolve_solver *solver, const double *b, const double *x0, double *x,
                             cgsolve_memory memory, cgsolve_result *result, cgsolve_error *error) {
    const cgsolve_columns one = {sizeof one, 1, b, x0, x, memory, .results = result};
    return cgsolve_solve_columns(solver, &one, error);
}
