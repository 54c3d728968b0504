// How the host follows the iterations: it queues them in batches and reads the state after each.
#include "runtime/clock.h"
#include "solver/driver/solver.h"

void send_state(Solver *solver) {
    *solver->outbox = solver->seen;
    device_copy(solver->device, &solver->ledger->state, solver->outbox, sizeof(State));
    meter_wait(solver->outer.meter);
}

bool fetch_state(Solver *solver) {
    device_copy(solver->device, &solver->looks->state, &solver->ledger->state, sizeof(State));
    if (!device_wait(solver->device))
        return false;
    solver->seen = solver->looks->state;
    return true;
}

static void request_look(Solver *solver, int slot) {
    const size_t bytes = offsetof(Ledger, log) + (size_t)solver->stage->log_size * sizeof(LogEntry);
    device_copy(solver->device, &solver->looks[slot], solver->ledger, bytes);
    marker_record(solver->device, solver->markers[slot]);
}

static bool take_look(Solver *solver, int slot) {
    if (!marker_wait(solver->device, solver->markers[slot]))
        return false;
    const Ledger *look = &solver->looks[slot];
    const State *state = &look->state;
    History *history = &solver->history;
    solver->seen = *state;
    if (!history_reserve(history, state->k.iteration + 1, &solver->device->error))
        return false;
    if (history->count == 0) {
        history_append(history, state->base_norm, 0, 0, 0, 1);
        history->true_residual[0] = state->base_norm;
    }
    const int64_t last = history->count - 1, fresh = state->k.iteration - last;
    const double then = history->seconds[last], unscale = 1 / state->k.scalar[SCALE];
    const double pace = (clock_seconds() - solver->started - then) / (double)max64(fresh, 1);
    for (int64_t i = 1; i <= fresh; i++) {
        const LogEntry *entry = &look->log[(last + i) & state->log_mask];
        history_append(history, sqrt(entry->squared_residual) * unscale, entry->alpha, entry->beta,
                       then + pace * (double)i, solver->attempt_count);
    }
    return true;
}

bool call_monitor(Solver *solver, const double *x) {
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
    };
    return solver->options.monitor(&progress, solver->options.monitor_data) != 0;
}

// A resident batch is usually the whole solve, so its check is queued behind it and one wait serves both.
static void queue_batch(Solver *solver, int64_t wanted, int slot) {
    stage_iterate(solver->stage, wanted);
    if (solver->stage->resident)
        queue_check(solver, D);
    request_look(solver, slot);
}

Batches iterate_until_halt(Solver *solver) {
    Stage *stage = solver->stage;
    const int depth = stage->graph ? 2 : 1;
    Batches batches = {.checked = stage->resident != NULL};
    int64_t unqueued = max64(1, solver->seen.pause_at - solver->seen.k.iteration);
    if (stage->engine.basis)
        stage->engine.basis->column = solver->seen.k.column;
    bool stopping = false;
    for (int64_t queued = 0, taken = 0; !stopping || taken < queued; taken++) {
        while (!stopping && (queued == taken || (queued < taken + depth && unqueued > 0))) {
            queue_batch(solver, max64(unqueued, 1), (int)(queued++ % 2));
            unqueued -= stage->batch;
        }
        if (!take_look(solver, (int)(taken % 2)))
            break;
        if (!stopping && !solver->options.monitor_x && is_finite(solver->seen.b_norm))
            batches.cancelled = call_monitor(solver, NULL);
        stopping = batches.cancelled || solver->seen.k.halt;
    }
    return batches;
}
