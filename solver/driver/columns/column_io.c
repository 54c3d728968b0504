// A column's vectors come in, and its x and its result go out.
#include <string.h>

#include "solver/auto/advice.h"
#include "solver/driver/columns/queue.h"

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
        return x0 ? memcpy(staged_x(solver), x0, size) : NULL;
    }
    device_upload(device, vector[OUTER_B], b, size);
    if (x0)
        device_upload(device, vector[OUTER_TRIAL], x0, size);
    device_wait(device);
    return x0 ? vector[OUTER_TRIAL] : NULL;
}

static void give_x(Solver *solver, double *x, bool on_host) {
    if (solver->x_staged)
        memcpy(x, staged_x(solver), vector_size(solver));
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
    result->solve_seconds = solver->other_seconds;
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

const double *load_column(Solver *solver, const cgsolve_columns *columns, int64_t column) {
    const bool on_host = columns->memory == CGSOLVE_HOST;
    const int64_t offset = column * doubles_in(solver, callers_rows(solver));
    solver->column = column;
    solver->x_wanted_on_host = on_host && is_in_callers_order(solver);
    solver->x_staged = false;
    return take_vectors(solver, offset ? columns->b + offset : columns->b,
                        columns->x0 ? columns->x0 + offset : NULL, on_host);
}

void report_column(Solver *solver, const cgsolve_columns *columns) {
    cgsolve_result result = CGSOLVE_INIT(cgsolve_result);
    end_collective_call(solver);
    if (device_ok(solver->device)) {
        describe(solver, &result);
        solver->call_cancelled |= result.reason == CGSOLVE_INTERRUPTED;
        columns->solved(solver->column, &result, columns->data);
    }
    solver->new_setup_seconds = 0;
}

static void give_column(Solver *solver, const cgsolve_columns *columns) {
    const int64_t offset = solver->column * doubles_in(solver, callers_rows(solver));
    if (device_ok(solver->device))
        give_x(solver, offset ? columns->x + offset : columns->x, columns->memory == CGSOLVE_HOST);
}

bool leave_x_with_caller(Solver *solver, const cgsolve_columns *columns) {
    if (columns->x != columns->b)
        give_column(solver, columns);
    return columns->x != columns->b;
}

void deliver_column(Solver *solver, const ColumnQueue *queue) {
    solver->other_seconds += queue->column[solver->column].seconds;
    give_column(solver, queue->given);
    report_column(solver, queue->given);
}
