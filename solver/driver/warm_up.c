// A GPU loads each kernel at its first launch, which takes as long as hundreds of small iterations. So a new
// solver goes once through the steps of a solve, halted and with b = 0, and no solve's time holds the
// loading.
#include <string.h>

#include "solver/driver/row_scales_loops.h"
#include "solver/driver/solver.h"

// Beyond these, a solve is long enough not to notice the history's page faults.
enum { TOUCHED_HISTORY = 4096 };

static void touch_host_memory(Solver *solver) {
    History *history = &solver->history;
    while (history->count < min64(TOUCHED_HISTORY, history->capacity))
        history_append(history, 0, 0, 0, 0, 0);
    history->count = 0;
    memset(solver->attempts, 0, sizeof *solver->attempts);
    memset(solver->polled, 0, 2 * sizeof *solver->polled);
    if (solver->staging)
        memset(solver->staging, 0, 2 * vector_size(solver));
}

static void copy_vectors(Solver *solver) {
    void **vector = solver->outer.vector;
    if (solver->renumbering.old_row)
        to_old_order(solver->device, &solver->renumbering, vector[OUTER_X], vector[Q]);
    if (!solver->staging)
        return;
    device_copy(solver->device, vector[OUTER_B], solver->staging, vector_size(solver));
    device_copy(solver->device, vector[OUTER_X], vector[OUTER_B], vector_size(solver));
}

// These run only what the matrix calls for.
static void treat_special_rows(Solver *solver) {
    void **vector = solver->outer.vector;
    settle_boundary_rows(solver, NULL);
    gather_evidence(solver);
    if (rows_differ_widely(&solver->facts))
        divide_by_row_scales(
            solver->device, min64(1, solver->a->rows),
            (RowScaling){vector[OUTER_B], solver->rows.largest, vector[Q], solver->a->precision});
}

// The workspace has run the method's own schedules. This adds the outer steps, a batch and its poll.
static void run_halted_attempt(Solver *solver) {
    const Workspace *workspace = solver->workspace;
    void **vector = solver->outer.vector;
    solver->seen = workspace_halted_state(workspace);
    solver->seen.stop.pause_at = workspace->graph ? workspace->batch : 0;
    send_state(solver);
    engine_run(&solver->outer, solver->outer.schedules->open);
    queue_reload(solver, true);
    queue_reload(solver, false);
    for (int i = 0; i < 2; i++)
        marker_record(solver->device, solver->markers[i]);
    iterate_until_halt(solver);
    if (!workspace->resident)
        queue_true_residual(solver, CORRECTION);
    if (solver->a->entries)
        operator_residual(solver->a, (Residual){vector[OUTER_B], vector[OUTER_TRIAL], .r = vector[Q]});
    fetch_state(solver);
}

static void forget_warm_up(Solver *solver) {
    solver->seen = (State){0};
    solver->settling = (Settling){0};
    solver->profile = (cgsolve_profile){0};
    solver->history.count = 0;
    solver->evidence_gathered = solver->x_wanted_on_host = solver->trial_staged = false;
}

void solver_warm_up(Solver *solver) {
    if (!solver->device->is_gpu || !solver->workspace || !device_ok(solver->device))
        return;
    const cgsolve_monitor monitor = solver->options.monitor;
    solver->options.monitor = NULL;
    solver->x_wanted_on_host = true;
    touch_host_memory(solver);
    copy_vectors(solver);
    profiler_start(solver->outer.profiler, true);
    treat_special_rows(solver);
    run_halted_attempt(solver);
    profiler_finish(solver->outer.profiler, &solver->profile);
    forget_warm_up(solver);
    solver->options.monitor = monitor;
}
