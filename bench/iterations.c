// The sections on the cost of an iteration.
#include <math.h>

#include "bench/ours.h"
#include "bench/peer_timing.h"
#include "spmv/timing.h"

enum { MANY_ITERATIONS = 100, OVERHEAD_REPEATS = 51 };

// Of CSR's bytes, what one triangle may take.
static const double TRIANGLE_SHARE = 0.7;

// Enough to time, whether or not the solve converges.
static int64_t iterations_to_time(const Bench *bench, const Problem *problem) {
    if (bench->tiny)
        return 8;
    return problem->host.nnz > 10000000 ? 112 : 1024;
}

bool takes_many_iterations(Bench *bench, Problem *problem) {
    ResultRow row = {0};
    Ours ours = open_ours(bench, problem, &row, jacobi_cg(bench));
    solve_ours(&ours, -1, CGSOLVE_GPU);
    close_ours(&ours);
    // A failure is left for the sections to report.
    return row.failure[0] ||
           (ours.result.reason == CGSOLVE_CONVERGED && ours.result.iterations > MANY_ITERATIONS);
}

static void check_early_residual(Ours *ours, double peer_residual) {
    cgsolve_history history = CGSOLVE_INIT(cgsolve_history);
    if (!ours->solver || !cgsolve_solver_history(ours->solver, &history) || history.count <= EARLY_ITERATIONS)
        return;
    const double residual = history.residual[EARLY_ITERATIONS];
    if (fabs(residual - peer_residual) > 1e-3 * peer_residual + 1e-12 * ours->result.b_norm)
        fail_row(ours->row, "after %d iterations our %s engine's residual is %g, and the peer's %g",
                 EARLY_ITERATIONS, cgsolve_engine_name(engine_of(ours)), residual, peer_residual);
}

typedef struct {
    cgsolve_engine engine;
    double marginal_seconds; // for one more iteration
    double mean_seconds;     // the whole solve, over its iterations
    double device_bytes;
    cgsolve_layout layout;
} EngineTiming;

static EngineTiming time_engine(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options,
                                double peer_residual) {
    Ours ours = open_ours(bench, problem, row, options);
    const int64_t iterations = iterations_to_time(bench, problem);
    solve_ours_checked(&ours, iterations);
    check_early_residual(&ours, peer_residual);
    EngineTiming timing = {.engine = engine_of(&ours),
                           .device_bytes = ours.solver ? (double)ours.result.device_bytes : NAN,
                           .layout = CGSOLVE_INIT(cgsolve_layout)};
    cgsolve_solver_layout(ours.solver, &timing.layout);
    timing.mean_seconds = solve_ours(&ours, iterations, CGSOLVE_GPU);
    timing.mean_seconds /= (double)ours.result.iterations;
    timing.marginal_seconds = marginal_iteration_seconds(&ours);
    close_ours(&ours);
    return timing;
}

// A share of CSR, and the vectors of the method as textbooks give it, with b, x and the diagonal.
static double textbook_bytes(const Csr *a, cgsolve_method method, double share) {
    const int vectors = method == CGSOLVE_METHOD_CG ? 7 : 10, in_a_product = 2;
    const double vector = (double)a->rows * (double)precision_bytes(csr_precision(a));
    return share * (csr_product_bytes(a, csr_precision(a)) - in_a_product * vector) + vectors * vector;
}

static void bench_method(Bench *bench, Problem *problem, ResultRow *row, cgsolve_method method) {
    const bool bicgstab = method == CGSOLVE_METHOD_BICGSTAB;
    const PeerTiming textbook = time_peer(bench, problem, row, bicgstab, PEER_TEXTBOOK);
    const PeerTiming graph = time_peer(bench, problem, row, bicgstab, PEER_LIBRARY_GRAPH);

    cgsolve_options options = fixed_options(bench, method, CGSOLVE_PRECOND_JACOBI);
    const EngineTiming chosen = time_engine(bench, problem, row, options, graph.early_residual);
    options.resident = CGSOLVE_RESIDENT_OFF;
    const EngineTiming fused = chosen.engine == CGSOLVE_ENGINE_RESIDENT
                                   ? time_engine(bench, problem, row, options, graph.early_residual)
                                   : chosen;
    options.blas = CGSOLVE_BLAS_CUBLAS;
    const EngineTiming cublas = time_engine(bench, problem, row, options, graph.early_residual);

    put_number(row, "textbook_us", textbook.iteration_seconds * MICRO);
    put_number(row, "graph_us", graph.iteration_seconds * MICRO);
    put_number(row, "cublas_us", cublas.marginal_seconds * MICRO);
    put_number(row, "fused_us", fused.marginal_seconds * MICRO);
    put_number(row, "resident_us",
               chosen.engine == CGSOLVE_ENGINE_RESIDENT ? chosen.marginal_seconds * MICRO : NAN);
    put_number(row, "whole_us", chosen.mean_seconds * MICRO);
    put_number(row, "vs_graph", graph.iteration_seconds / chosen.marginal_seconds);
    put_number(row, "memory", chosen.device_bytes / textbook_bytes(&problem->host, method, 1));
    if (!chosen.layout.one_triangle)
        return;
    row->groups |= ONE_TRIANGLE;
    put_number(row, "triangle_memory",
               chosen.device_bytes / textbook_bytes(&problem->host, method, TRIANGLE_SHARE));
}

void bench_cg(Bench *bench, Problem *problem, ResultRow *row) {
    bench_method(bench, problem, row, CGSOLVE_METHOD_CG);
}

void bench_bicgstab(Bench *bench, Problem *problem, ResultRow *row) {
    bench_method(bench, problem, row, CGSOLVE_METHOD_BICGSTAB);
}

static double median_wall_seconds(Ours *ours, cgsolve_memory memory) {
    double seconds[OVERHEAD_REPEATS];
    const int repeats = ours->bench->tiny ? 1 : OVERHEAD_REPEATS;
    for (int i = 0; i < repeats; i++) {
        solve_ours(ours, -1, memory);
        seconds[i] = ours->wall_seconds;
    }
    return median_of(seconds, repeats);
}

void bench_overhead(Bench *bench, Problem *problem, ResultRow *row) {
    Ours ours = open_ours(bench, problem, row, jacobi_cg(bench));
    solve_ours_checked(&ours, -1);
    const double on_host = median_wall_seconds(&ours, CGSOLVE_HOST);
    const double on_device = median_wall_seconds(&ours, CGSOLVE_GPU);
    const double iterations = (double)ours.result.iterations, iteration = marginal_iteration_seconds(&ours);
    close_ours(&ours);
    put_number(row, "iterations", iterations);
    put_number(row, "iteration_us", iteration * MICRO);
    put_number(row, "call_us", on_device * MICRO);
    put_number(row, "added_us", (on_device - iterations * iteration) * MICRO);
    put_number(row, "added_host_vectors_us", (on_host - iterations * iteration) * MICRO);
}
