// The sections on set-up and solve to 1e-8.
#include <math.h>

#include "bench/ours.h"
#include "bench/peer_timing.h"
#include "spmv/timing.h"

enum { UPDATES = 3 };

// A first handle loads the kernels. The second, which is returned open, is timed on its first solve.
static Ours solve_on_new_handle(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    Ours ours = open_ours(bench, problem, row, options);
    // Only a whole solve reaches the kernels of the preconditioner that `auto` ends with.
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

// The peer is charged for its iterations alone, with no set-up and no stop test.
static void compare_with_graph(const Ours *ours, double seconds) {
    Problem *problem = ours->problem;
    ResultRow *row = ours->row;
    if (problem->graph_seconds == 0) {
        ResultRow checks = {0};
        const PeerTiming timing = time_peer(ours->bench, problem, &checks, false, PEER_LIBRARY_GRAPH);
        problem->graph_iterations = peer_iterations_to(ours->bench, problem, &checks, ours->options.tol);
        // NaN, so that later rows can't meet a target with a wrong result.
        problem->graph_seconds =
            checks.failure[0] ? NAN : problem->graph_iterations * timing.iteration_seconds;
        if (checks.failure[0])
            fail_row(row, "%s", checks.failure);
    }
    put_number(row, "graph_iterations", problem->graph_iterations);
    put_number(row, "graph_ms", problem->graph_seconds * MILLI);
    put_number(row, "vs_graph", problem->graph_seconds / seconds);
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
        compare_with_graph(&ours, total_seconds(amg));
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
    compare_with_graph(&ours, total);
    put_number(row, "converted_vs_graph", problem->graph_seconds / converted);
    put_number(row, "memory_over_jacobi",
               (double)result.device_bytes / (double)jacobi_solve(bench, problem, row).device_bytes);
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
