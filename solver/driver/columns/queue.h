// The columns of one call, on their way to being solved.
#pragma once

#include "solver/driver/solver.h"

typedef enum {
    COLUMN_WAITS,
    COLUMN_TAKEN,   // it is being solved, or has been
    COLUMN_PUT_OFF, // it failed beside others, and is solved alone in the end
} ColumnStanding;

typedef struct {
    ColumnStanding standing;
    bool has_x;     // the caller's x holds the best of that failed attempt
    double seconds; // spent on it to no avail
} QueuedColumn;

typedef struct {
    const cgsolve_columns *given; // its `solved` is not NULL
    QueuedColumn *column;
    int64_t waiting, first_waiting;
    int64_t overtaken;    // a column that waits because a faster plan was in sight; or -1
    bool reviews_mislead; // that came to nothing once
    bool has_shared;      // until then, the columns have been taken in order
    Plan unsuited;        // for a group
} ColumnQueue;

// Takes a waiting column out of the queue, or puts a taken one back after so many more wasted seconds.
int64_t queue_take_next(ColumnQueue *queue);
void queue_take(ColumnQueue *queue, int64_t column);
void queue_put_back(ColumnQueue *queue, int64_t column, ColumnStanding standing, double seconds);

// column_io.c

// Makes it the solver's column, and brings its b to OUTER_B. Returns its x0 as solver_run() takes that.
const double *load_column(Solver *solver, const cgsolve_columns *columns, int64_t column);

// Gives the caller its best x for the time being. Returns false where that would overwrite b.
bool leave_x_with_caller(Solver *solver, const cgsolve_columns *columns);

// Hands the solver's column to the caller, with its x, and with the seconds that it spent to no avail.
void deliver_column(Solver *solver, const ColumnQueue *queue);

// Only its result, where x is in place already.
void report_column(Solver *solver, const cgsolve_columns *columns);

// side_by_side.c: solves waiting columns, which must be the call's last ones, with the plan in use. It may
// leave some.
bool suits_side_by_side(const Solver *solver);
void solve_side_by_side(Solver *solver, ColumnQueue *queue);

// lock_step.c: solves waiting columns in a group with the plan in use, where that pays. It may leave some.
void solve_in_lock_step(Solver *solver, ColumnQueue *queue);
