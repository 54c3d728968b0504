// The sections on set-up and solve to 1e-8.
#include <math.h>

#include "bench/ours.h"
#include "bench/peer_timing.h"
#include "runtime/clock.h"
#include "spmv/timing.h"

enum { UPDATES = 3 };

// By then `auto` has moved on, if it is going to.
static const double MOST_WARM_UP_SECONDS = 0.3;

static int is_past(const cgsolve_progress *progress, void *deadline) {
    (void)progress;
    return clock_seconds() > *(const double *)deadline;
}

// A first handle loads the kernels. The second, which is returned open, is timed on its first solve.
static Ours solve_on_new_handle(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    double deadline = INFINITY;
    cgsolve_options hurried = options;
    hurried.monitor = is_past;
    hurried.monitor_data = &deadline;
    Ours ours = open_ours(bench, problem, row, hurried);
    deadline = clock_seconds() + MOST_WARM_UP_SECONDS;
    solve_ours(&ours, options.precond == CGSOLVE_PRECOND_AUTO ? -1 : WARM_UP_ITERATIONS, CGSOLVE_GPU);
    close_ours(&ours);
    ours = open_ours(bench, problem, row, options);
    ours.result.solve_seconds = solve_ours_checked(&ours, -1);
    return ours;
}

static double total_seconds(cgsolve_result result) {
    return result.setup_seconds + result.solve_seconds;
}

static double median_update_seconds(Ours *ours) {
    double seconds[UPDATES];
    for (int i = 0; i < UPDATES; i++)
        seconds[i] = set_our_values(ours);
    return median_of(seconds, UPDATES);
}

static cgsolve_result jacobi_solve(Bench *bench, Problem *problem, ResultRow *row) {
    if (!(problem->jacobi.solve_seconds > 0) || problem->jacobi.reason != CGSOLVE_CONVERGED) {
        Ours ours = solve_on_new_handle(bench, problem, row, jacobi_cg(bench));
        problem->jacobi = ours.result;
        problem->jacobi_update_seconds = median_update_seconds(&ours);
        close_ours(&ours);
    }
    return problem->jacobi;
}

void bench_mixed(Bench *bench, Problem *problem, ResultRow *row) {
    const cgsolve_result in_double = jacobi_solve(bench, problem, row);
    cgsolve_options options = jacobi_cg(bench);
    options.precision = CGSOLVE_PRECISION_MIXED;
    Ours ours = solve_on_new_handle(bench, problem, row, options);
    close_ours(&ours);
    const cgsolve_result mixed = ours.result;
    put_number(row, "double_iterations", (double)in_double.iterations);
    put_number(row, "double_ms", total_seconds(in_double) * MILLI);
    put_number(row, "mixed_iterations", (double)mixed.iterations);
    put_number(row, "mixed_ms", total_seconds(mixed) * MILLI);
    put_number(row, "attempts", mixed.attempts);
    put_number(row, "vs_double", total_seconds(in_double) / total_seconds(mixed));
}

static void measure_amg(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    Ours ours = solve_on_new_handle(bench, problem, row, options);
    const cgsolve_result amg = ours.result;
    const double first_update = set_our_values(&ours), later_update = median_update_seconds(&ours);
    solve_ours_checked(&ours, -1);
    close_ours(&ours);
    put_number(row, "iterations", (double)amg.iterations);
    put_number(row, "setup_ms", amg.setup_seconds * MILLI);
    put_number(row, "total_ms", total_seconds(amg) * MILLI);

    const cgsolve_result jacobi = jacobi_solve(bench, problem, row);
    const double update = later_update - problem->jacobi_update_seconds;
    put_number(row, "first_update_ms", (first_update - problem->jacobi_update_seconds) * MILLI);
    put_number(row, "update_ms", update * MILLI);
    put_number(row, "update_over_setup", update / amg.setup_seconds);
    put_number(row, "jacobi_ms", total_seconds(jacobi) * MILLI);
    put_number(row, "over_jacobi", total_seconds(amg) / total_seconds(jacobi));
    put_number(row, "memory_over_jacobi",
               (double)max64(amg.device_bytes, ours.result.device_bytes) / (double)jacobi.device_bytes);
    if (!(problem->groups & POISSON))
        compare_with_graph(bench, problem, row, total_seconds(amg));
}

static double jacobi_bytes(Bench *bench, Problem *problem, ResultRow *row) {
    Ours ours = open_ours(bench, problem, row, jacobi_cg(bench));
    solve_ours(&ours, WARM_UP_ITERATIONS, CGSOLVE_GPU);
    close_ours(&ours);
    return (double)ours.result.device_bytes;
}

static double plain_seconds(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    options.reorder = CGSOLVE_REORDER_OFF;
    options.storage = CGSOLVE_STORAGE_FULL;
    Ours ours = solve_on_new_handle(bench, problem, row, options);
    close_ours(&ours);
    return total_seconds(ours.result) + ours.result.convert_seconds;
}

static void measure_auto(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    Ours ours = solve_on_new_handle(bench, problem, row, options);
    const cgsolve_result result = ours.result;
    cgsolve_attempt last = CGSOLVE_INIT(cgsolve_attempt);
    const bool solved = ours.solver && cgsolve_solver_attempt(ours.solver, result.attempts - 1, &last);
    close_ours(&ours);
    const double total = total_seconds(result), converted = total + result.convert_seconds;
    put_text(row, "precond", solved ? cgsolve_precond_name(last.precond) : "-");
    put_number(row, "attempts", result.attempts);
    put_number(row, "iterations", (double)result.iterations);
    put_number(row, "setup_ms", result.setup_seconds * MILLI);
    put_number(row, "total_ms", total * MILLI);
    put_number(row, "converted_ms", converted * MILLI);
    compare_with_graph(bench, problem, row, total);
    put_number(row, "converted_vs_graph", problem->graph_seconds / converted);
    const double plain = plain_seconds(bench, problem, row, options);
    put_number(row, "plain_ms", plain * MILLI);
    put_number(row, "over_plain", converted / plain);
    put_number(row, "memory_over_jacobi", (double)result.device_bytes / jacobi_bytes(bench, problem, row));
}

typedef void Measure(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options);

// Elasticity gets a second row, in a group of its own so that the means over the four leave it out.
static void also_with_coordinates(Measure *measure, Bench *bench, Problem *problem, ResultRow *row,
                                  cgsolve_options options) {
    measure(bench, problem, row, options);
    if (problem->nodes == 0 || problem->nodes == problem->host.rows)
        return;
    char name[sizeof row->matrix];
    (void)snprintf(name, sizeof name, "%.48s+coordinates", problem->name);
    options.coordinates = problem->coordinates;
    options.nodes = problem->nodes;
    options.dimensions = 3;
    const int groups = problem->groups & FEM ? WITH_COORDINATES : EXTRA;
    measure(bench, problem, add_row(bench->results, row->table, name, groups), options);
}

void bench_amg(Bench *bench, Problem *problem, ResultRow *row) {
    also_with_coordinates(measure_amg, bench, problem, row,
                          fixed_options(bench, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_AMG));
}

void bench_auto(Bench *bench, Problem *problem, ResultRow *row) {
    also_with_coordinates(measure_auto, bench, problem, row,
                          fixed_options(bench, CGSOLVE_METHOD_AUTO, CGSOLVE_PRECOND_AUTO));
}
