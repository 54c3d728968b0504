// Solves on all ranks through the public calls. Each rank keeps the whole system, to check the result by.
#pragma once

#include "tests/ranks/world.h"
#include "tests/unit/solver/solve_trial.h"

typedef struct {
    SolveTrial whole; // its solver is this rank's, and its x is gathered after each solve
    Share share;
    Csr rows;
    cgsolve_error error;
} RankTrial;

// Takes over `whole`.
RankTrial rank_trial_open(SolveTrial whole, int node_size, Sharing sharing);
void rank_trial_close(RankTrial *trial);

// These check that all ranks get the same status and message. After a solve, they also check the result as a
// SolveTrial does, and that all ranks have the same. `x0` is whole, or NULL.
cgsolve_status rank_trial_create(RankTrial *trial, cgsolve_options options);
cgsolve_status rank_trial_solve(RankTrial *trial, const double *x0);
cgsolve_status rank_trial_set_values(RankTrial *trial); // to the whole matrix's present ones

// The first two, which must work.
cgsolve_reason rank_trial_run(RankTrial *trial, cgsolve_options options);
