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

// Puts the library graph's CG to 1e-8 in the row, and the speed-up of a solve in `seconds` over it.
void compare_with_graph(Bench *bench, Problem *problem, ResultRow *row, double seconds);
