// What one solve teaches the next: how each preconditioner fared, and when an updated one is due a rebuild.
#pragma once

#include "solver/auto/context.h"

// Of a preconditioner since it was built. Starts zeroed.
typedef struct {
    bool stale;             // the values have changed, and it has at most been updated
    double fresh_per_digit; // iterations, in its first solve; 0 before that
    double extra_seconds;   // that the later ones have cost beyond that pace
    bool rebuild_due;       // they add up to a set-up
} Wear;

// After a solve.
void gain_experience(const SolveContext *context, Experience *experience);

// After a solve, for the preconditioner of its last attempt.
void record_wear(const SolveContext *context, Wear *wear);
