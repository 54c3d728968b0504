// CG's residual swings, so one that just misses the goal may take hundreds of iterations to come back. A few
// steps that each minimise the residual often finish from there. They leave the method as it was.
#include <string.h>

#include "solver/driver/decision.h"
#include "solver/driver/solver.h"

enum { STEPS = 8, STALLED_ITERATIONS = 2 * STEPS };

// Times the goal.
static const double NEAR = 4;

bool is_near_miss(const Solver *solver, int64_t first) {
    const State *s = &solver->seen;
    const double near = NEAR * residual_goal(s);
    if (!solver->workspace->method->residual_swings || s->precision == PRECISION_SINGLE ||
        !(unscaled_norm(s, s->status.squared_best) < near))
        return false;
    for (int64_t i = s->status.iteration - STALLED_ITERATIONS; i > first; i--)
        if (solver->history.residual[i] < near)
            return true;
    return false;
}

static bool descend_from_best(Solver *solver) {
    Engine *engine = &solver->workspace->engine;
    device_copy(solver->device, engine->vector[CORRECTION], engine->vector[BEST], vector_size(solver));
    if (!take_true_residual(solver, CORRECTION))
        return false;
    solver->seen.status.halt = solver->seen.status.settled = 0;
    send_state(solver);
    queue_reload(solver, false);
    for (int i = 0; i < STEPS; i++)
        engine_run(engine, engine->schedules->minimise_residual);
    return take_true_residual(solver, CORRECTION) &&
           solver->seen.norm.residual <= residual_goal(&solver->seen);
}

bool finish_near_miss(Solver *solver) {
    Device *device = solver->device;
    const VectorId used[] = {CORRECTION, R, DESCENT_DIRECTION};
    void **vector = solver->workspace->engine.vector, *kept[MAX_VECTORS];
    const State before = solver->seen;
    memcpy(kept, vector, sizeof kept);
    for (size_t v = 0; v < sizeof used / sizeof *used; v++)
        vector[used[v]] = device_zeroed(device, padded_rows(solver->outer.rows), entry_size(solver));
    const bool has_room = device_agree(device), finished = has_room && descend_from_best(solver);
    if (!has_room && device->error.status == STATUS_NO_MEMORY)
        device->error.status = STATUS_OK;
    for (size_t v = 0; v < sizeof used / sizeof *used; v++)
        device_free(device, vector[used[v]]);
    memcpy(vector, kept, sizeof kept);
    if (!finished)
        solver->seen = before;
    return finished;
}
