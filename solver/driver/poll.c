// How the host follows the iterations: it queues them in batches and reads the state after each.
#include "runtime/clock.h"
#include "solver/driver/solver.h"

void send_state(Solver *solver) {
    *solver->outgoing = solver->seen;
    device_copy(solver->device, &solver->live->state, solver->outgoing, sizeof(State));
    profiler_idle(solver->outer.profiler);
}

bool fetch_state(Solver *solver) {
    device_copy(solver->device, &solver->polled->state, &solver->live->state, sizeof(State));
    if (!device_wait(solver->device))
        return false;
    solver->seen = solver->polled->state;
    return true;
}

static void request_snapshot(Solver *solver, int slot) {
    const size_t bytes = offsetof(Snapshot, log) + (size_t)solver->workspace->log_size * sizeof(LogEntry);
    device_copy(solver->device, &solver->polled[slot], solver->live, bytes);
    marker_record(solver->device, solver->markers[slot]);
}

bool record_iterations(Solver *solver, const State *state, const LogEntry *log) {
    History *history = &solver->history;
    solver->seen = *state;
    if (!history_reserve(history, state->status.iteration + 1, &solver->device->error))
        return false;
    if (history->count == 0) {
        history_append(history, state->norm.base, 0, 0, 0, 1);
        history->true_residual[0] = state->norm.base;
    }
    const int64_t last = history->count - 1, fresh = state->status.iteration - last;
    const double then = history->seconds[last], unscale = 1 / state->scalar[SCALE];
    const double pace = (clock_seconds() - solver->started - then) / (double)max64(fresh, 1);
    for (int64_t i = 1; i <= fresh; i++) {
        const LogEntry *entry = &log[(last + i) & state->log_mask];
        history_append(history, sqrt(entry->squared_residual) * unscale, entry->alpha, entry->beta,
                       then + pace * (double)i, solver->attempt_count);
    }
    return true;
}

static bool take_snapshot(Solver *solver, int slot) {
    const Snapshot *snapshot = &solver->polled[slot];
    return marker_wait(solver->device, solver->markers[slot]) &&
           record_iterations(solver, &snapshot->state, snapshot->log);
}

static bool monitor_cancels(Solver *solver, const double *x) {
    if (!solver->options.monitor)
        return false;
    const History *history = &solver->history;
    const cgsolve_progress progress = {
        .size = sizeof progress,
        .iteration = history->count - 1,
        .relative_residual = over_b(solver, history->residual[history->count - 1]),
        .relative_goal = over_b(solver, residual_goal(&solver->seen)),
        .attempt = solver->attempt_count,
        .x = x,
        .column = solver->column,
    };
    return solver->options.monitor(&progress, solver->options.monitor_data) != 0;
}

bool call_monitor(Solver *solver, const double *x) {
    const bool cancels = ranks_any(solver->device->ranks, &solver->device->error, monitor_cancels(solver, x));
    solver->call_cancelled |= cancels; // even if this column converges all the same
    return cancels;
}

// A resident batch is usually the whole solve, so its true residual is queued behind it and one wait serves
// both.
static void queue_batch(Solver *solver, int64_t wanted, int slot) {
    workspace_iterate(solver->workspace, wanted);
    if (solver->workspace->resident)
        queue_true_residual(solver, CORRECTION);
    request_snapshot(solver, slot);
}

bool iterate_until_halt(Solver *solver) {
    Workspace *workspace = solver->workspace;
    const int depth = workspace->graph ? 2 : 1;
    int64_t unqueued = max64(1, solver->seen.stop.pause_at - solver->seen.status.iteration);
    if (workspace->engine.basis)
        workspace->engine.basis->column = solver->seen.hessenberg.column;
    bool cancelled = false, stopping = false;
    for (int64_t queued = 0, taken = 0; !stopping || taken < queued; taken++) {
        while (!stopping && (queued == taken || (queued < taken + depth && unqueued > 0))) {
            queue_batch(solver, max64(unqueued, 1), (int)(queued++ % 2));
            unqueued -= workspace->batch;
        }
        if (!take_snapshot(solver, (int)(taken % 2)))
            break;
        if (!stopping && !solver->options.monitor_x && is_finite(solver->seen.norm.b))
            cancelled = call_monitor(solver, NULL);
        stopping = cancelled || solver->seen.status.halt;
    }
    return cancelled;
}
