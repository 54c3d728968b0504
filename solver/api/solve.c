// cgsolve_solve: checks and moves the vectors, and describes the result.
#include <string.h>

#include "solver/api/arguments.h"
#include "solver/auto/advice.h"
#include "solver/driver/solver.h"

// Returns x0 where the device can copy it from. A large or renumbered one waits in the trial vector.
static const double *take_vectors(Solver *solver, const double *b, const double *x0, bool on_host) {
    Device *device = solver->device;
    void **vector = solver->outer.vector;
    const size_t size = vector_size(solver);
    if (solver->renumbering.old_row) {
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
    solver->x_wanted_on_host = on_host && !solver->renumbering.old_row;
    solver->x_staged = false;
    solver_run(solver, take_vectors(solver, b, x0, on_host));
    if (device_ok(solver->device)) {
        describe(solver, result);
        give_x(solver, x, on_host);
    }
    solver->new_setup_seconds = 0;
}

static void check_arguments(Solver *solver, const double *b, const double *x0, const double *x,
                            cgsolve_memory memory) {
    Device *device = solver->device;
    check_array(device, "b", b, solver->a->rows, sizeof *b, memory);
    check_array(device, "x", x, solver->a->rows, sizeof *x, memory);
    if (x0)
        check_array(device, "x0", x0, solver->a->rows, sizeof *x0, memory);
    if (solver->values_refused)
        fail(&device->error, STATUS_BAD_INPUT, "the matrix's last values were refused; set new ones first");
}

cgsolve_status cgsolve_solve(cgsolve_solver *solver, const double *b, const double *x0, double *x,
                             cgsolve_memory memory, cgsolve_result *result, cgsolve_error *error) {
    if (!solver)
        return refuse_null("solver", error);
    Device *device = solver->device;
    device_enter(device, memory == CGSOLVE_GPU, solver->options.stream);
    check_arguments(solver, b, x0, x, memory);
    cgsolve_result full = CGSOLVE_INIT(cgsolve_result);
    if (device_agree(device))
        solve(solver, b, x0, x, memory == CGSOLVE_HOST, &full);
    end_collective_call(solver);
    if (device_ok(device))
        write_sized(result, &full, sizeof full);
    else
        solver->attempt_count = 0;
    device_leave(device);
    return report_error(&device->error, error);
}
