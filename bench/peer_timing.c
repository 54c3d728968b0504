#include "bench/peer_timing.h"

#include <math.h>

#include "spmv/timing.h"

// Twice BATCH iterations leave the problems short of convergence, after which the numbers would mean nothing.
enum { BATCH = 32, TINY_BATCH = 2, RUNS = 5, MOST_ITERATIONS = 20000 };

static void check_peer(Bench *bench, Problem *problem, ResultRow *row, Peer *peer, int iterations) {
    const double claimed = peer_residual(peer);
    double found;
    if (device_download(bench->device, problem->host_x, problem->x, vector_bytes(problem)) &&
        !residual_is(problem, claimed, 4.0 * iterations, bench->device->threads, &found))
        fail_row(row, "a peer claims a residual of %g after %d iterations, but it is %g", claimed, iterations,
                 found);
}

static void run_batch(Device *device, Peer *peer, Graph *graph, int batch) {
    if (graph)
        graph_launch(device, graph);
    else
        peer_iterate(peer, batch);
}

// The first batch of a run isn't timed: it hides the cost of launching the second.
static double peer_iteration_seconds(Bench *bench, Problem *problem, ResultRow *row, Peer *peer,
                                     PeerStyle style) {
    Device *device = bench->device;
    const int batch = bench->tiny ? TINY_BATCH : BATCH, runs = (int)min64(RUNS, repeats_for(bench, problem));
    Marker *start = marker_create(device, true), *stop = marker_create(device, true);
    Graph *graph = NULL;
    if (style == PEER_LIBRARY_GRAPH) {
        graph_begin(device);
        peer_iterate(peer, batch);
        graph = graph_end(device);
    }
    double seconds[RUNS];
    for (int run = 0; run < runs; run++) {
        peer_restart(peer);
        run_batch(device, peer, graph, batch);
        marker_record(device, start);
        run_batch(device, peer, graph, batch);
        marker_record(device, stop);
        seconds[run] = marker_seconds(device, start, stop) / batch;
    }
    check_peer(bench, problem, row, peer, 2 * batch);
    graph_destroy(device, graph);
    marker_destroy(device, start);
    marker_destroy(device, stop);
    return device_ok(device) ? median_of(seconds, runs) : NAN;
}

PeerTiming time_peer(Bench *bench, Problem *problem, ResultRow *row, bool bicgstab, PeerStyle style) {
    PeerTiming timing = {NAN, NAN};
    Operator *cusparse = fastest_cusparse(bench, problem, row);
    Peer *peer = cusparse ? peer_create(cusparse, problem, bicgstab, style) : NULL;
    if (peer) {
        peer_restart(peer);
        peer_iterate(peer, EARLY_ITERATIONS);
        timing.early_residual = peer_residual(peer);
        timing.iteration_seconds = peer_iteration_seconds(bench, problem, row, peer, style);
    }
    peer_destroy(peer);
    operator_destroy(cusparse);
    return timing;
}

// NaN if the library graph's CG doesn't reach a relative residual of `tol`.
static double peer_iterations_to(Bench *bench, Problem *problem, ResultRow *row, double tol) {
    Operator *cusparse = fastest_cusparse(bench, problem, row);
    Peer *peer = cusparse ? peer_create(cusparse, problem, false, PEER_LIBRARY_GRAPH) : NULL;
    int iterations = 0;
    bool converged = false;
    if (peer) {
        peer_restart(peer);
        const double goal = tol * peer_residual(peer);
        for (; iterations < MOST_ITERATIONS && peer_residual(peer) > goal; iterations++)
            peer_iterate(peer, 1);
        converged = peer_residual(peer) <= goal;
        check_peer(bench, problem, row, peer, iterations);
    }
    peer_destroy(peer);
    operator_destroy(cusparse);
    return converged ? iterations : NAN;
}

// The peer is charged for its iterations alone, with no set-up and no stop test.
void compare_with_graph(Bench *bench, Problem *problem, ResultRow *row, double seconds) {
    if (problem->graph_seconds == 0) {
        ResultRow checks = {0};
        const PeerTiming timing = time_peer(bench, problem, &checks, false, PEER_LIBRARY_GRAPH);
        problem->graph_iterations = peer_iterations_to(bench, problem, &checks, 1e-8);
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
