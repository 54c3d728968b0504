#include "bench/ours.h"

#include <math.h>

#include "runtime/clock.h"
#include "spmv/timing.h"

cgsolve_options fixed_options(const Bench *bench, cgsolve_method method, cgsolve_precond precond) {
    cgsolve_options options;
    cgsolve_options_init(&options);
    options.device = CGSOLVE_DEVICE_GPU;
    options.method = method;
    options.precond = precond;
    options.stream = bench->device->stream;
    return options;
}

cgsolve_options jacobi_cg(const Bench *bench) {
    return fixed_options(bench, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
}

void close_ours(Ours *ours) {
    cgsolve_solver_destroy(ours->solver);
    ours->solver = NULL;
}

bool ours_succeeded(Ours *ours, const cgsolve_error *error) {
    if (error->status == CGSOLVE_OK)
        return true;
    close_ours(ours);
    return fail_row(ours->row, "%s", error->message);
}

Ours open_ours(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    const Csr *a = &problem->on_device;
    const cgsolve_sparse matrix = {.size = sizeof matrix,
                                   .rows = a->rows,
                                   .columns = a->columns,
                                   .nnz = a->nnz,
                                   .row = a->row_start,
                                   .column = a->column,
                                   .values = a->value,
                                   .value_type = a->is_complex ? CGSOLVE_COMPLEX128 : CGSOLVE_FLOAT64,
                                   .row_type = CGSOLVE_INT64,
                                   .memory = CGSOLVE_GPU};
    Ours ours = {bench, problem, row, options, NULL, CGSOLVE_INIT(cgsolve_result), NAN};
    cgsolve_error error = {0};
    cgsolve_solver_create(&matrix, &options, &ours.solver, &error);
    ours_succeeded(&ours, &error);
    return ours;
}

double solve_ours(Ours *ours, int64_t most_iterations, cgsolve_memory memory) {
    const Problem *problem = ours->problem;
    const bool on_host = memory == CGSOLVE_HOST;
    cgsolve_error error = {0};
    ours->wall_seconds = NAN;
    if (ours->solver && ours->options.max_iterations != most_iterations) {
        ours->options.max_iterations = most_iterations;
        cgsolve_solver_configure(ours->solver, &ours->options, &error);
    }
    if (!ours_succeeded(ours, &error) || !ours->solver)
        return NAN;
    const double start = clock_seconds();
    cgsolve_solve(ours->solver, on_host ? problem->host_b : problem->b, NULL,
                  on_host ? problem->host_x : problem->x, memory, &ours->result, &error);
    ours->wall_seconds = clock_seconds() - start;
    return ours_succeeded(ours, &error) ? ours->result.solve_seconds : NAN;
}

double solve_ours_checked(Ours *ours, int64_t most_iterations) {
    const double seconds = solve_ours(ours, most_iterations, CGSOLVE_HOST);
    if (!ours->solver)
        return NAN;
    const cgsolve_result *result = &ours->result;
    const char *engine = cgsolve_engine_name(engine_of(ours));
    double found;
    if (!residual_is(ours->problem, result->residual, 4, ours->bench->device->threads, &found))
        fail_row(ours->row, "our %s engine claims a residual of %g, but it is %g", engine, result->residual,
                 found);
    const bool converged = result->reason == CGSOLVE_CONVERGED;
    if (converged ? !(result->relative_residual <= ours->options.tol) : most_iterations < 0)
        fail_row(ours->row, "our %s engine stopped as %s, at %g after %lld iterations", engine,
                 cgsolve_reason_name(result->reason), result->relative_residual,
                 (long long)result->iterations);
    return seconds;
}

double set_our_values(Ours *ours) {
    if (!ours->solver)
        return NAN;
    cgsolve_error error = {0};
    const double start = clock_seconds();
    cgsolve_solver_set_values(ours->solver, ours->problem->on_device.value, CGSOLVE_GPU, &error);
    device_wait(ours->bench->device);
    return ours_succeeded(ours, &error) ? clock_seconds() - start : NAN;
}

static double median_solve_seconds(Ours *ours, int64_t *iterations) {
    double seconds[MOST_REPEATS];
    const int repeats = repeats_for(ours->bench, ours->problem);
    for (int i = 0; i < repeats; i++)
        seconds[i] = solve_ours(ours, *iterations, CGSOLVE_GPU);
    *iterations = ours->result.iterations;
    return median_of(seconds, repeats);
}

double marginal_iteration_seconds(Ours *ours) {
    // Lengths that differ by a multiple of this end at the same place in an engine's batch of iterations.
    enum { BATCH = 32 };
    const int64_t most = ours->result.iterations;
    int64_t few = max64(1, most / 8);
    int64_t many = most - few > BATCH ? few + (most - few) / BATCH * BATCH : most;
    const double shorter = median_solve_seconds(ours, &few), longer = median_solve_seconds(ours, &many);
    return many > few ? (longer - shorter) / (double)(many - few) : NAN;
}

cgsolve_engine engine_of(const Ours *ours) {
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    if (ours->solver)
        cgsolve_solver_attempt(ours->solver, 0, &attempt);
    return attempt.engine;
}
