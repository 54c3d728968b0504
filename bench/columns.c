// The sections on several right-hand sides in one call.
#include <math.h>
#include <stdlib.h>

#include "bench/ours.h"
#include "bench/peer_timing.h"
#include "matrices/generate.h"
#include "runtime/clock.h"
#include "runtime/memory.h"
#include "spmv/timing.h"

enum { LOAD_CASES = 16, MANY_COLUMNS = 128, FEW_ITERATIONS = 16, MORE_ITERATIONS = 112 };

// Random columns, and a solver for them.
typedef struct {
    Ours ours;
    int count;
    double *host_b, *b, *x;
    cgsolve_result results[MANY_COLUMNS];
} LoadCases;

static void open_cases(LoadCases *cases, Ours ours, int count) {
    Device *device = ours.bench->device;
    const int64_t entries = (int64_t)count * ours.problem->host.rows;
    *cases = (LoadCases){ours, count, .host_b = host_alloc(&device->error, entries, sizeof(double))};
    if (cases->host_b)
        generate_random_vector(cases->host_b, entries, device->threads);
    cases->b = device_uploaded(device, cases->host_b, entries, sizeof(double));
    cases->x = device_alloc(device, entries, sizeof(double));
    if (!device_wait(device))
        close_ours(&cases->ours);
}

static void close_cases(LoadCases *cases) {
    close_ours(&cases->ours);
    device_free_each(cases->ours.bench->device, cases->b, cases->x);
    free(cases->host_b);
}

// The wall time of one call for all the columns, or of a loop with a call for each.
static double solve_cases(LoadCases *cases, bool in_a_loop) {
    Ours *ours = &cases->ours;
    const int64_t rows = ours->problem->host.rows;
    const cgsolve_columns columns = {
        sizeof columns, cases->count, cases->b, NULL, cases->x, CGSOLVE_GPU, .results = cases->results};
    cgsolve_error error = {0};
    for (int c = 0; c < cases->count; c++)
        cases->results[c].size = sizeof *cases->results;
    if (!ours->solver || cgsolve_solver_configure(ours->solver, &ours->options, &error) != CGSOLVE_OK)
        return NAN;
    const double start = clock_seconds();
    for (int c = 0; in_a_loop && c < cases->count && error.status == CGSOLVE_OK; c++)
        cgsolve_solve(ours->solver, cases->b + c * rows, NULL, cases->x + c * rows, CGSOLVE_GPU,
                      &cases->results[c], &error);
    if (!in_a_loop)
        cgsolve_solve_columns(ours->solver, &columns, &error);
    const double seconds = clock_seconds() - start;
    return ours_succeeded(ours, &error) ? seconds : NAN;
}

static void check_cases(LoadCases *cases) {
    const Ours *ours = &cases->ours;
    Device *device = ours->bench->device;
    Problem one = *ours->problem;
    for (int c = 0; c < cases->count && ours->solver; c++) {
        const cgsolve_result *result = &cases->results[c];
        const int64_t offset = (int64_t)c * one.host.rows;
        double found = NAN;
        one.host_b = cases->host_b + offset;
        device_download(device, one.host_x, cases->x + offset, one.host.rows * sizeof(double));
        if (!residual_is(&one, result->residual, 4, device->threads, &found))
            fail_row(ours->row, "column %d claims a residual of %g, but it is %g", c + 1, result->residual,
                     found);
        if (result->reason != CGSOLVE_CONVERGED && ours->options.max_iterations < 0)
            fail_row(ours->row, "column %d stopped as %s", c + 1, cgsolve_reason_name(result->reason));
    }
}

// A first call comes before those that are timed.
static double median_seconds(LoadCases *cases, bool in_a_loop) {
    double seconds[MOST_REPEATS];
    const int repeats = repeats_for(cases->ours.bench, cases->ours.problem);
    solve_cases(cases, in_a_loop);
    for (int i = 0; i < repeats; i++)
        seconds[i] = solve_cases(cases, in_a_loop);
    return median_of(seconds, repeats);
}

static double width_of(const LoadCases *cases) {
    cgsolve_attempt attempt = CGSOLVE_INIT(cgsolve_attempt);
    return cgsolve_solver_attempt(cases->ours.solver, 0, &attempt) ? (double)attempt.width : NAN;
}

static void time_iterations(LoadCases *cases, double graph_seconds) {
    Ours *ours = &cases->ours;
    const int few = ours->bench->tiny ? 2 : FEW_ITERATIONS, more = ours->bench->tiny ? 4 : MORE_ITERATIONS;
    ours->options.tol = 0;
    ours->options.max_iterations = more;
    const double longer = median_seconds(cases, false);
    check_cases(cases);
    put_number(ours->row, "width", width_of(cases));
    ours->options.max_iterations = 2 * more - few;
    const double iteration = (median_seconds(cases, false) - longer) / (more - few) / cases->count;
    put_number(ours->row, "graph_us", graph_seconds * MICRO);
    put_number(ours->row, "column_us", iteration * MICRO);
    put_number(ours->row, "vs_graph", graph_seconds / iteration);
    put_number(ours->row, "added_ms", (longer - iteration * more * cases->count) * MILLI);
    ours->options.max_iterations = more;
    put_number(ours->row, "vs_loop", solve_cases(cases, true) / longer);
}

void bench_columns(Bench *bench, Problem *problem, ResultRow *row) {
    static LoadCases cases;
    const PeerTiming graph = time_peer(bench, problem, row, false, PEER_LIBRARY_GRAPH);
    open_cases(&cases, open_ours(bench, problem, row, jacobi_cg(bench)), LOAD_CASES);
    time_iterations(&cases, graph.iteration_seconds);
    close_cases(&cases);

    open_cases(&cases,
               open_ours(bench, problem, row, fixed_options(bench, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_AMG)),
               LOAD_CASES);
    const double together = median_seconds(&cases, false);
    check_cases(&cases);
    put_number(row, "amg_width", width_of(&cases));
    put_number(row, "amg_iterations", (double)cases.results->iterations);
    put_number(row, "amg_ms", together * MILLI);
    put_number(row, "amg_vs_loop", solve_cases(&cases, true) / together);
    close_cases(&cases);
}

// The loop runs with Jacobi, as the call does, and with no flags, which let it move on to a stronger plan.
void bench_many_columns(Bench *bench, Problem *problem, ResultRow *row) {
    static LoadCases cases;
    const cgsolve_options no_flags = fixed_options(bench, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_AUTO);
    const int count = bench->tiny ? 3 : MANY_COLUMNS;
    open_cases(&cases, open_ours(bench, problem, row, no_flags), count);
    const double first = solve_cases(&cases, false), together = median_seconds(&cases, false);
    check_cases(&cases);
    put_number(row, "iterations", (double)cases.results->iterations);
    double loop[2];
    for (int jacobi = 0; jacobi < 2; jacobi++) {
        close_ours(&cases.ours);
        cases.ours = open_ours(bench, problem, row, jacobi ? jacobi_cg(bench) : no_flags);
        loop[jacobi] = median_seconds(&cases, true);
        check_cases(&cases);
    }
    close_cases(&cases);
    put_number(row, "loop_ms", loop[1] * MILLI);
    put_number(row, "auto_loop_ms", loop[0] * MILLI);
    put_number(row, "first_call_ms", first * MILLI);
    put_number(row, "call_ms", together * MILLI);
    put_number(row, "vs_loop", loop[1] / together);
    put_number(row, "vs_auto_loop", loop[0] / together);
}
