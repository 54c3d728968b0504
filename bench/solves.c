// The sections on what a solver does beside iterating: new values and the profile.
#include <math.h>

#include "bench/ours.h"
#include "spmv/timing.h"

enum { PROFILED_ITERATIONS = 256 };

void bench_values(Bench *bench, Problem *problem, ResultRow *row) {
    const double product = our_product_seconds(bench, problem, row);
    Ours ours = open_ours(bench, problem, row, jacobi_cg(bench));
    double seconds[MOST_REPEATS];
    for (int i = 0; i < MOST_REPEATS; i++)
        seconds[i] = set_our_values(&ours);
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
