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
    queue->column[column].seconds += seconds;
    queue->waiting += standing == COLUMN_WAITS;
    queue->first_waiting = min64(queue->first_waiting, column);
}

static void solve_alone(Solver *solver, const ColumnQueue *queue, int64_t column) {
    solver->columns_to_come = queue->waiting;
    cgsolve_columns columns = *queue->given;
    if (solver->call_cancelled && queue->column[column].has_x)
        columns.x0 = columns.x;
    solver_run(solver, load_column(solver, &columns, column));
    deliver_column(solver, queue);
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

// On a GPU, a launch for all the columns takes no longer than trying one, so it needs no settled plan.
static bool may_go_side_by_side(const Solver *solver, const ColumnQueue *queue) {
    return !queue->has_shared && queue->given->width == 0 && suits_side_by_side(solver) &&
           (solver->device->is_gpu || plan_is_settled(solver));
}

// Returns false where the next column is to be solved alone.
static bool share_next_columns(Solver *solver, ColumnQueue *queue) {
    if (queue->waiting < 2 || queue->given->width == 1 || solver->options.monitor_x ||
        solver->device->ranks || !solver_choose_first_plan(solver))
        return false;
    solver->call_cancelled |= solver->setup_cancelled;
    if (solver->call_cancelled)
        return false;
    if (may_go_side_by_side(solver, queue)) {
        queue->has_shared = true;
        solve_side_by_side(solver, queue);
        return true;
    }
    if (!plan_is_settled(solver) || memcmp(&queue->unsuited, &solver->plan, sizeof solver->plan) == 0)
        return false;
    queue->has_shared = true;
    if (!solve_some_together(solver, queue))
        queue->unsuited = solver->plan;
    return true;
}

static void solve_queue(Solver *solver, ColumnQueue *queue, int64_t count) {
    Device *device = solver->device;
    while (queue->waiting > 0 && device_agree(device))
        if (!share_next_columns(solver, queue))
            solve_alone(solver, queue, queue_take_next(queue));
    for (int64_t c = 0; c < count; c++)
        if (queue->column[c].standing == COLUMN_PUT_OFF && device_agree(device))
            solve_alone(solver, queue, c);
}

void solver_run_columns(Solver *solver, const cgsolve_columns *columns) {
    QueuedColumn only = {0};
    const int64_t count = columns->count;
    ColumnQueue queue = {columns, &only, .waiting = count};
    solver->column = -1;
    if (count > 1)
        queue.column = host_zeroed(&solver->device->error, count, sizeof *queue.column);
    if (device_agree(solver->device))
        solve_queue(solver, &queue, count);
    if (queue.column != &only)
        free(queue.column);
    solver->call_cancelled = solver->profile_is_open = false;
    solver->columns_to_come = 0;
}
