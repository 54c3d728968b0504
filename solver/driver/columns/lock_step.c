// Columns that advance together. Each is an ordinary solve, whose first attempt iterates in a slot of a
// group. The solver's members describe one solve at a time, so the others wait in their slots. A column that
// ends makes room for the next.
#include <stdlib.h>

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "solver/auto/grouping.h"
#include "solver/driver/attempt.h"
#include "solver/driver/columns/group.h"
#include "solver/driver/columns/queue.h"

// What a solve in its first attempt keeps in Solver, and the name that each has in a slot.
#define OF_ONE_SOLVE(X)                                                                                      \
    X(column, column)                                                                                        \
    X(outer.vector[OUTER_B], b)                                                                              \
    X(outer.vector[OUTER_X], x)                                                                              \
    X(outer.vector[OUTER_ASIDE], aside)                                                                      \
    X(largest_boundary_value, largest_boundary_value)                                                        \
    X(seen, seen)                                                                                            \
    X(best_norm, best_norm)                                                                                  \
    X(other_seconds, other_seconds)                                                                          \
    X(settling, settling)                                                                                    \
    X(net_source, net_source)                                                                                \
    X(evidence_gathered, evidence_gathered)                                                                  \
    X(history, history)                                                                                      \
    X(attempts[0], attempt)

#define DECLARE_KEPT(member, name) __typeof__(((Solver *)NULL)->member) name;

// An empty one has spare arrays.
typedef struct {
    OF_ONE_SOLVE(DECLARE_KEPT)
    Run run;
    double seconds; // its share so far
    bool occupied;
} ColumnSlot;

typedef struct {
    Solver *solver;
    ColumnQueue *queue;
    ColumnGroup *group;
    Grouping grouping;
    int width, occupied;
    ColumnSlot slot[MOST_WIDTH];
} LockStep;

#define SWAP_KEPT(member, name)                                                                              \
    {                                                                                                        \
        const __typeof__(slot->name) kept = slot->name;                                                      \
        slot->name = all->solver->member;                                                                    \
        all->solver->member = kept;                                                                          \
    }

static void swap_solves(LockStep *all, ColumnSlot *slot) {
    OF_ONE_SOLVE(SWAP_KEPT)
    slot->occupied = !slot->occupied;
    all->occupied += slot->occupied ? 1 : -1;
}

// A column's clock runs only while the solver has it, and for its share of the iterations.
static void suspend(LockStep *all, ColumnSlot *slot) {
    slot->seconds = clock_seconds() - all->solver->started;
    swap_solves(all, slot);
}

static void resume(LockStep *all, ColumnSlot *slot) {
    Solver *solver = all->solver;
    swap_solves(all, slot);
    solver->started = clock_seconds() - slot->seconds;
    solver->attempt_count = 1;
    solver->opened = true;
    solver->x_staged = solver->trial_staged = false;
    solver->solve_warnings.count = 0;
    solver_open_profile(solver);
}

static int place_of(const LockStep *all, const ColumnSlot *slot) {
    return (int)(slot - all->slot);
}

// Its attempt leaves no trace, so that the column is later solved as if for the first time.
static void put_back(LockStep *all, ColumnStanding standing) {
    Solver *solver = all->solver;
    queue_put_back(all->queue, solver->column, standing, clock_seconds() - solver->started);
    solver->attempt_count = 0;
}

// Another plan would take the workspace from under the others.
static void finish_column(LockStep *all) {
    Solver *solver = all->solver;
    ColumnQueue *queue = all->queue;
    if (!solver_has_more_to_try(solver)) {
        solver_close_solve(solver);
        deliver_column(solver, queue);
    } else if (solver->attempts[0].overtaken && queue->overtaken < 0 && !queue->reviews_mislead) {
        queue->overtaken = solver->column;
        put_back(all, COLUMN_WAITS);
    } else {
        queue->column[solver->column].has_x = leave_x_with_caller(solver, queue->given);
        put_back(all, COLUMN_PUT_OFF);
    }
}

static bool follow_halt(Run *run) {
    attempt_note_halt(run, is_cancelled(run->solver));
    return attempt_follow_halt(run);
}

// The solver's column, whose method has been started or released, takes the slot unless it ends at once.
static void take_slot(LockStep *all, ColumnSlot *slot) {
    Solver *solver = all->solver;
    while (fetch_state(solver) && record_iterations(solver, &solver->polled->state, solver->polled->log)) {
        if (!solver->seen.status.halt) {
            group_take_in(all->group, place_of(all, slot), solver->seen);
            suspend(all, slot);
            return;
        }
        if (!follow_halt(&slot->run)) {
            finish_column(all);
            return;
        }
    }
}

static bool admits_more(const LockStep *all) {
    return all->queue->waiting > 0 && all->queue->overtaken < 0 && !all->solver->call_cancelled &&
           device_ok(all->solver->device);
}

static void fill_slots(LockStep *all) {
    Solver *solver = all->solver;
    for (ColumnSlot *slot = all->slot; slot < all->slot + all->width; slot++) {
        while (!slot->occupied && admits_more(all)) {
            const double *x0 = load_column(solver, all->queue->given, queue_take_next(all->queue));
            solver_open_solve(solver);
            slot->run = attempt_begin(solver, solver_prepare_attempts(solver, x0), all->width);
            take_slot(all, slot);
        }
    }
    solver->columns_to_come = all->queue->waiting + all->occupied - 1;
}

// The column that the solver has resumed gets its vectors and its state back.
static void leave_group(LockStep *all, ColumnSlot *slot) {
    Solver *solver = all->solver;
    group_hand_back(all->group, place_of(all, slot));
    solver->seen.log = solver->live->log;
    solver->seen.log_mask = solver->workspace->log_size - 1;
    send_state(solver);
}

static void follow_column(LockStep *all, ColumnSlot *slot) {
    Solver *solver = all->solver;
    IterationStatus *status = &solver->seen.status;
    if (!slot->seen.status.halt && !solver->call_cancelled && slot->seen.status.iteration < slot->run.review)
        return;
    resume(all, slot);
    const bool was_running = !status->halt;
    status->halt = was_running ? HALT_PAUSE : status->halt;
    if (!attempt_note_halt(&slot->run, solver->call_cancelled) && was_running) {
        status->halt = HALT_NONE;
        suspend(all, slot);
        return;
    }
    leave_group(all, slot);
    if (attempt_follow_halt(&slot->run))
        take_slot(all, slot);
    else
        finish_column(all);
}

static double distance_to_goal(const ColumnSlot *slot) {
    return slot->history.residual[slot->history.count - 1] / residual_goal(&slot->seen);
}

static void iterate(LockStep *all) {
    Solver *solver = all->solver;
    const GroupSnapshot *polled = &all->group->polled;
    solver_open_profile(solver);
    const double start = clock_seconds();
    if (!group_iterate(all->group))
        return;
    const double share = (clock_seconds() - start) / all->occupied;
    ColumnSlot *furthest = NULL;
    for (ColumnSlot *slot = all->slot; slot < all->slot + all->width; slot++) {
        if (!slot->occupied)
            continue;
        slot->seconds += share;
        resume(all, slot);
        record_iterations(solver, &polled->state[place_of(all, slot)], polled->log[place_of(all, slot)]);
        suspend(all, slot);
        furthest = furthest && distance_to_goal(furthest) >= distance_to_goal(slot) ? furthest : slot;
    }
    if (!furthest || !device_ok(solver->device))
        return;
    resume(all, furthest);
    call_monitor(solver, NULL);
    suspend(all, furthest);
    for (ColumnSlot *slot = all->slot; slot < all->slot + all->width && device_ok(solver->device); slot++)
        if (slot->occupied)
            follow_column(all, slot);
}

// The last few are faster one by one. If a faster plan is in sight, they wait for that.
static void dissolve(LockStep *all) {
    Solver *solver = all->solver;
    for (ColumnSlot *slot = all->slot; slot < all->slot + all->width && device_ok(solver->device); slot++) {
        if (!slot->occupied)
            continue;
        resume(all, slot);
        if (all->queue->overtaken >= 0 && !solver->call_cancelled) {
            put_back(all, COLUMN_WAITS);
            continue;
        }
        leave_group(all, slot);
        attempt_iterate_to_end(&slot->run);
        finish_column(all);
    }
}

static void release(LockStep *all) {
    group_destroy(all->group);
    all->group = NULL;
    for (ColumnSlot *slot = all->slot; slot < all->slot + MOST_WIDTH; slot++) {
        device_free_each(all->solver->device, slot->b, slot->x, slot->aside, slot->largest_boundary_value);
        history_free(&slot->history);
        *slot = (ColumnSlot){0};
    }
}

static bool build(LockStep *all) {
    Solver *solver = all->solver;
    Device *device = solver->device;
    all->width = 1 << all->grouping.width_bits;
    all->group = group_create(solver->workspace, all->grouping.width_bits,
                              (int)min64(all->grouping.batch, GROUP_BATCH));
    for (ColumnSlot *slot = all->slot; slot < all->slot + all->width; slot++) {
        slot->b = device_zeroed(device, padded_rows(solver->outer.rows), sizeof(double));
        slot->x = device_zeroed(device, padded_rows(solver->outer.rows), sizeof(double));
        slot->largest_boundary_value = device_zeroed(device, 1, sizeof(int64_t));
    }
    return device_ok(device);
}

// A narrower group may fit where memory is short. Without any, the columns are solved one by one.
static bool build_widest(LockStep *all) {
    Solver *solver = all->solver;
    Device *device = solver->device;
    const SolveContext context = context_of(solver);
    GroupRequest request = {.plan = solver->plan,
                            .columns = all->queue->waiting,
                            .node_size = solver->a->csr5->node_size,
                            .matrix_bytes = solver->a->bytes_read,
                            .most_width_bits = most_width_bits(device),
                            .asked_width = all->queue->given->width,
                            .room = (double)device_memory_limit(device) - (double)device->bytes_held};
    for (; (all->grouping = choose_grouping(&context, &request)).width_bits;
         request.most_width_bits = all->grouping.width_bits - 1) {
        if (build(all))
            return true;
        release(all);
        if (device->error.status != STATUS_NO_MEMORY)
            return false;
        device->error.status = STATUS_OK;
    }
    return false;
}

void solve_in_lock_step(Solver *solver, ColumnQueue *queue) {
    Device *device = solver->device;
    LockStep *all = group_suits(solver->workspace) ? host_zeroed(&device->error, 1, sizeof *all) : NULL;
    if (!all)
        return;
    all->solver = solver;
    all->queue = queue;
    const double start = clock_seconds();
    if (build_widest(all)) {
        device_wait(device);
        solver->new_setup_seconds += clock_seconds() - start;
        for (fill_slots(all);
             all->occupied >= all->grouping.fewest && queue->overtaken < 0 && device_ok(device);
             fill_slots(all))
            iterate(all);
        dissolve(all);
        release(all);
    }
    free(all);
}
