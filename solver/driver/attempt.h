// An attempt in steps, for a driver that runs the iterations itself. run_attempt() shows their order.
#pragma once

#include "solver/driver/decision.h"
#include "solver/driver/solver.h"

typedef struct {
    Solver *solver;
    Attempt *attempt;
    int64_t first, limit, review, restarted_at, watch_ends; // iterations, counted over all attempts
    VectorId best_place;                                    // OUTER_X or OUTER_ASIDE
    double watched_from; // the true residual when it came near the null space; 0 while it isn't
    Verdict verdict;     // of the latest review
    Observation now;
    double began, setup_before; // seconds: since the solve started, and of the attempt's set-up so far
    bool has_halted;
    bool near_miss; // as the review at this halt found
    bool in_group;  // it iterates outside the workspace, and is reviewed at a poll, with no pause
} Run;

// Adds the record of an attempt with the plan in use.
Attempt *attempt_add(Solver *solver, int width);

// Does that, and starts its method from the best x, or from x0. `width` is that of
// its group, or 1.
Run attempt_begin(Solver *solver, const double *x0, int width);

// Takes note of a halt, and reviews the attempt if that is due. Returns whether more follows than going on.
bool attempt_note_halt(Run *run, bool cancelled);

// Does what follows, with the vectors in the workspace. Returns false once the attempt has ended.
bool attempt_follow_halt(Run *run);

// Iterates in the workspace until the attempt has ended. One that was in a group is so no longer.
void attempt_iterate_to_end(Run *run);
