// Several columns through the public call, each checked as a SolveTrial is.
#pragma once

#include "tests/unit/solver/solve_trial.h"

enum { MOST_TRIAL_COLUMNS = 24, KEPT_RESIDUALS = 4 };

typedef struct {
    int reports, order; // how often `solved` was called for it, and after how many others
    cgsolve_attempt first, last;
    double residual[KEPT_RESIDUALS]; // the history's first
    double profile_seconds;
    bool warns;
} ColumnRecord;

typedef struct {
    SolveTrial one; // holds the matrix and the solver
    int count, reported;
    double *b, *x;
    cgsolve_result result[MOST_TRIAL_COLUMNS];
    ColumnRecord record[MOST_TRIAL_COLUMNS];
} ColumnTrial;

// Uses up `one`, and draws b from [-1, 1).
ColumnTrial column_trial_open(SolveTrial one, int count);
void column_trial_close(ColumnTrial *trial);

double *column_of(const ColumnTrial *trial, double *columns, int column);
void scale_column(ColumnTrial *trial, int column, double factor);
void subtract_mean(ColumnTrial *trial, int column);

// Replaces the solver.
void column_trial_configure(ColumnTrial *trial, const cgsolve_options *options);

// Every column must be reported once, with its own x's residual and a history of its own length.
void column_trial_solve(ColumnTrial *trial, int width, const double *x0);

// Solves that column by itself, into trial->one.
cgsolve_reason column_trial_alone(ColumnTrial *trial, int column);

// Does that, and fails the test unless the column had converged much the same way, at this width.
void column_trial_check_like_alone(ColumnTrial *trial, int column, int width);
