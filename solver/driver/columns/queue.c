// Solves a call's columns: together where the plan allows it, and otherwise one by one.
#include "solver/driver/columns/queue.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"

void queue_take(ColumnQueue *queue, int64_t column) {
    queue->column[column].standing = COLUMN_TAKEN;
    queue->waiting--;
}

int64_t queue_take_next(ColumnQueue *queue) {
    while (queue->column[queue->first_waiting].standing != COLUMN_WAITS)
        queue->first_waiting++;
    queue_take(queue, queue->first_waiting);
    return queue->first_waiting;
}

void queue_put_back(ColumnQueue *queue, int64_t column, ColumnStanding standing, double seconds) {
    queue->column[column].standing = standing;
    queue->column[column].seconds = seconds;
    queue->waiting += standing == COLUMN_WAITS;
    queue->first_waiting = min64(queue->first_waiting, column);
}

static void solve_alone(Solver *solver, const ColumnQueue *queue, int64_t column) {
    solver->columns_to_come = queue->waiting;
    solver_run(solver, load_column(solver, queue->given, column));
    solver->other_seconds += queue->column[column].seconds;
    deliver_column(solver, queue->given);
}

// `auto` settles on a preconditioner with one column, which costs less than leaving one with many.
static bool plan_is_settled(const Solver *solver) {
    return solver->options.precond != CGSOLVE_PRECOND_AUTO ||
           solver->experience.per_digit[solver->plan.precond] > 0;
}

// Solves at least one column, or puts it off. Returns false where the plan in use won't serve a group.
static bool solve_some_together(Solver *solver, ColumnQueue *queue) {
    const int64_t before = queue->waiting;
    queue->overtaken = -1;
    solve_in_lock_step(solver, queue);
    if (queue->overtaken < 0 || !device_ok(solver->device))
        return queue->waiting < before;
    const cgsolve_precond left = solver->plan.precond;
    queue_take(queue, queue->overtaken);
    solve_alone(solver, queue, queue->overtaken);
    queue->reviews_mislead = solver->plan.precond == left || last_attempt_failed(solver);
    return true;
}

static void solve_queue(Solver *solver, ColumnQueue *queue) {
    Device *device = solver->device;
    const bool may_share = queue->given->width != 1 && !solver->options.monitor_x && !device->ranks;
    Plan refused = {0};
    while (queue->waiting > 0 && device_agree(device)) {
        const bool has_company = may_share && queue->waiting > 1;
        if (has_company && solver_choose_first_plan(solver))
            solver->skipping |= solver->cancelled;
        if (!has_company || solver->skipping || !device_ok(device) || !plan_is_settled(solver) ||
            memcmp(&refused, &solver->plan, sizeof refused) == 0)
            solve_alone(solver, queue, queue_take_next(queue));
        else if (!solve_some_together(solver, queue))
            refused = solver->plan;
    }
    for (int64_t c = 0; c < queue->given->count; c++)
        if (queue->column[c].standing == COLUMN_PUT_OFF && device_agree(device))
            solve_alone(solver, queue, c);
}

void solver_run_columns(Solver *solver, const cgsolve_columns *columns) {
    QueuedColumn only = {0};
    ColumnQueue queue = {columns, &only, .waiting = columns->count};
    solver->column = -1;
    if (columns->count > 1)
        queue.column = host_zeroed(&solver->device->error, columns->count, sizeof *queue.column);
    if (device_agree(solver->device))
        solve_queue(solver, &queue);
    if (queue.column != &only)
        free(queue.column);
    solver->skipping = solver->profile_is_open = false;
    solver->columns_to_come = 0;
}
