// Times and checks the peers' solvers.
#pragma once

#include "bench/peers.h"
#include "bench/sections.h"

// After this many iterations, every correct solver has much the same residual.
enum { EARLY_ITERATIONS = 2 };

typedef struct {
    double iteration_seconds;
    double early_residual;
} PeerTiming;

PeerTiming time_peer(Bench *bench, Problem *problem, ResultRow *row, bool bicgstab, PeerStyle style);

// How many iterations the library graph's CG takes to a relative residual of `tol`. NaN if it doesn't.
double peer_iterations_to(Bench *bench, Problem *problem, ResultRow *row, double tol);
