// The sections on whole solves.
#include <math.h>

#include "bench/ours.h"
#include "bench/peer_timing.h"
#include "runtime/clock.h"
#include "spmv/timing.h"

enum { PROFILED_ITERATIONS = 256, WARM_UP_ITERATIONS = 2 };

static cgsolve_options jacobi_cg(const Bench *bench) {
    return fixed_options(bench, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_JACOBI);
}

static double set_values_seconds(Ours *ours, const double *values) {
    if (!ours->solver)
        return NAN;
    cgsolve_error error = {0};
    const double start = clock_seconds();
    cgsolve_solver_set_values(ours->solver, values, CGSOLVE_GPU, &error);
    device_wait(ours->bench->device);
    return ours_succeeded(ours, &error) ? clock_seconds() - start : NAN;
}

void bench_values(Bench *bench, Problem *problem, ResultRow *row) {
    const double product = our_product_seconds(bench, problem, row);
    Ours ours = open_ours(bench, problem, row, jacobi_cg(bench));
    double seconds[MOST_REPEATS];
    for (int i = 0; i < MOST_REPEATS; i++)
        seconds[i] = set_values_seconds(&ours, problem->on_device.value);
    solve_ours_checked(&ours, bench->tiny ? WARM_UP_ITERATIONS : PROFILED_ITERATIONS);
    close_ours(&ours);
    const double median = median_of(seconds, MOST_REPEATS);
    put_number(row, "us", median * MICRO);
    put_number(row, "products", median / product);
}

void bench_profile(Bench *bench, Problem *problem, ResultRow *row) {
    static const char *const parts[] = {"spmv", "dot", "update", "precond", "wait"};
    const double product = our_product_seconds(bench, problem, row);
    cgsolve_options options = jacobi_cg(bench);
    options.profile = 1;
    Ours ours = open_ours(bench, problem, row, options);
    solve_ours(&ours, WARM_UP_ITERATIONS, CGSOLVE_GPU);
    const double solve = solve_ours_checked(&ours, bench->tiny ? WARM_UP_ITERATIONS : PROFILED_ITERATIONS);
    cgsolve_profile profile = CGSOLVE_INIT(cgsolve_profile);
    if (ours.solver && !cgsolve_solver_profile(ours.solver, &profile))
        fail_row(row, "there is no profile");
    close_ours(&ours);

    double sum = 0;
    for (int part = CGSOLVE_PART_SPMV; part <= CGSOLVE_PART_WAIT; part++) {
        put_number(row, parts[part], profile.seconds[part] / solve);
        sum += profile.seconds[part];
    }
    const double a_call = profile.seconds[CGSOLVE_PART_SPMV] / (double)profile.calls[CGSOLVE_PART_SPMV];
    put_number(row, "overhead", profile.overhead_seconds / solve);
    put_number(row, "sum_error", fabs(sum / solve - 1));
    put_number(row, "spmv_us", a_call * MICRO);
    put_number(row, "alone_us", product * MICRO);
    put_number(row, "spmv_gap", fabs(a_call / product - 1));
}

// A first handle loads the kernels. The second is timed, set-up included, on its first solve.
static cgsolve_result solve_afresh(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options) {
    Ours ours = open_ours(bench, problem, row, options);
    solve_ours(&ours, WARM_UP_ITERATIONS, CGSOLVE_GPU);
    close_ours(&ours);
    ours = open_ours(bench, problem, row, options);
    ours.result.solve_seconds = solve_ours_checked(&ours, -1);
    close_ours(&ours);
    return ours.result;
}

static cgsolve_result jacobi_solve(Bench *bench, Problem *problem, ResultRow *row) {
    if (!(problem->jacobi.solve_seconds > 0) || problem->jacobi.reason != CGSOLVE_CONVERGED)
        problem->jacobi = solve_afresh(bench, problem, row, jacobi_cg(bench));
    return problem->jacobi;
}

static double total_seconds(cgsolve_result result) {
    return result.setup_seconds + result.solve_seconds;
}

void bench_mixed(Bench *bench, Problem *problem, ResultRow *row) {
    const cgsolve_result in_double = jacobi_solve(bench, problem, row);
    cgsolve_options options = jacobi_cg(bench);
    options.precision = CGSOLVE_PRECISION_MIXED;
    const cgsolve_result mixed = solve_afresh(bench, problem, row, options);
    put_number(row, "double_iterations", (double)in_double.iterations);
    put_number(row, "double_ms", total_seconds(in_double) * MILLI);
    put_number(row, "mixed_iterations", (double)mixed.iterations);
    put_number(row, "mixed_ms", total_seconds(mixed) * MILLI);
    put_number(row, "attempts", mixed.attempts);
    put_number(row, "vs_double", total_seconds(in_double) / total_seconds(mixed));
}

void bench_amg(Bench *bench, Problem *problem, ResultRow *row) {
    const cgsolve_options options = fixed_options(bench, CGSOLVE_METHOD_CG, CGSOLVE_PRECOND_AMG);
    const cgsolve_result amg = solve_afresh(bench, problem, row, options);
    put_number(row, "iterations", (double)amg.iterations);
    put_number(row, "setup_ms", amg.setup_seconds * MILLI);
    put_number(row, "total_ms", total_seconds(amg) * MILLI);

    const cgsolve_result jacobi = jacobi_solve(bench, problem, row);
    put_number(row, "jacobi_ms", total_seconds(jacobi) * MILLI);
    put_number(row, "over_jacobi", total_seconds(amg) / total_seconds(jacobi));
    put_number(row, "memory_over_jacobi", (double)amg.device_bytes / (double)jacobi.device_bytes);
    if (problem->groups & POISSON)
        return;

    // The peer is charged for its iterations alone, with no set-up and no stop test.
    const double iterations = peer_iterations_to(bench, problem, row, options.tol);
    const double graph =
        iterations * time_peer(bench, problem, row, false, PEER_LIBRARY_GRAPH).iteration_seconds;
    put_number(row, "graph_iterations", iterations);
    put_number(row, "graph_ms", graph * MILLI);
    put_number(row, "vs_graph", graph / total_seconds(amg));
}
