// What a cgsolve_solver holds, for the files that implement it.
#pragma once

#include "solver/api/import.h"
#include "solver/driver/history.h"
#include "solver/driver/workspace.h"

// What the host copies when it looks at a running solve.
typedef struct {
    State state;
    LogEntry log[MAX_BATCH];
} Ledger;

// Small vectors cross in one pinned copy, with no wait.
enum { STAGED_ROWS = 32768 };

struct cgsolve_solver {
    Device *device;
    cgsolve_options options;
    cgsolve_device_info device_info;
    Warnings warnings;

    // The matrix.
    Intake *intake;
    Operator *a, *a_single;
    CsrFacts facts;
    bool facts_stale, values_replaced, values_refused;
    uint8_t *row_emptiness; // on the device; NULL where no row is empty
    double convert_seconds;

    // The outer steps' vectors: b, the best x, a trial x, and the trial's residual in Q.
    Engine outer;
    Stage *stage;
    Ledger *ledger; // on the device

    // Pinned.
    Ledger *looks; // two, so that the device never waits for the host
    State *outbox;
    double *staging; // b, then x0 or x; NULL above STAGED_ROWS
    Marker *markers[2];

    // The solve.
    State seen; // the host's latest copy
    double started, best_norm;
    bool x_wanted_on_host, trial_staged, x_staged;
    double *monitor_x;
    History history;
    Attempt attempts[MAX_ATTEMPTS];
    int attempt_count;
    cgsolve_profile profile;
};

typedef cgsolve_solver Solver;

static inline Situation situation_of(const Solver *solver) {
    return (Situation){&solver->options, &solver->facts,   solver->a->rows,
                       solver->a->nnz,   solver->attempts, solver->attempt_count};
}

static inline size_t vector_size(const Solver *solver) {
    return (size_t)solver->a->rows * sizeof(double);
}

static inline double over_b(const Solver *solver, double norm) {
    return norm == 0 ? 0 : norm / solver->seen.b_norm;
}

// solver.c

// Makes `plan` the stage, unless it is already.
bool solver_use_plan(Solver *solver, const Plan *plan);
bool solver_refresh_facts(Solver *solver);

// attempt.c: runs the stage from the best x, and adds an attempt. The first attempt copies x0 (on the device
// or pinned; may be NULL) into the best x.
void run_attempt(Solver *solver, const double *x0);

// look.c

// Queues the upload of solver->seen.
void send_state(Solver *solver);

// Waits, and brings solver->seen up to date.
bool fetch_state(Solver *solver);

typedef struct {
    bool cancelled; // by the monitor
    bool checked;   // the trial for the present D is formed and measured
} Batches;

// Iterates until the state halts or the monitor cancels, adding to the history.
Batches iterate_until_halt(Solver *solver);

// Returns whether the monitor cancels.
bool call_monitor(Solver *solver, const double *x);

// verify.c

// Queues trial = x + the stage's vector `correction`, its residual, and their norms. NO_CORRECTION checks x.
enum { NO_CORRECTION = -1 };
void queue_check(Solver *solver, int correction);

// Once a check has been fetched: where rounding leaves its residual in doubt, computes and fetches it again,
// with compensated sums.
bool confirm_residual(Solver *solver);

// Whether the residual of the best x is no larger than rounding x would make it.
bool best_is_at_rounding_level(Solver *solver);

// Queues R from the trial's residual, with outer_rescale or outer_reload.
void queue_reload(Solver *solver, Schedule schedule);

// refusals.c: each records an error where the input can't be solved.
void note_empty_rows(Solver *solver, const Csr *a);
void refuse_unsuitable_method(Solver *solver);
void refuse_empty_rows(Solver *solver);
void refuse_non_finite(Solver *solver);

// results.c
void finish_profile(Solver *solver);
