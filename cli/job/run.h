/* One solver on every column of b, and a record of what happened that outlives the solver. */
#ifndef CLI_JOB_RUN_H
#define CLI_JOB_RUN_H

#include "cli/job/problem.h"

#define PROFILE_PARTS (CGSOLVE_PART_ALLREDUCE + 1)

/* The last two are shown only with MPI. */
int profile_parts_shown(void);

typedef struct {
    cgsolve_result result;
    cgsolve_attempt *attempts; /* result.attempts of them, and at least one */
    cgsolve_history history;   /* empty unless asked for */
    cgsolve_spectrum spectrum; /* condition is 0 where there is no estimate */
} column_result;

typedef struct {
    /* Set by the caller. */
    cgsolve_options options;
    const char *label; /* for the status line */
    bool keeps_history;

    cgsolve_solver *solver;
    cgsolve_error error;
    double *x;
    int64_t columns;
    column_result *column;

    /* Over all columns. */
    const column_result *worst;
    int64_t most_iterations, total_iterations;
    double largest_residual; /* relative */
    double x_error;          /* the largest |x - 1| where b = A*1, or else NaN */
    double convert_seconds, setup_seconds, startup_seconds, solve_seconds;
    cgsolve_layout layout;
    int64_t device_bytes;
    bool has_profile;
    cgsolve_profile profile;
} solve_run;

/* These two leave the cause of a failure in run->error. After the first, the host's matrix isn't needed. */
bool run_create_solver(solve_run *run, const problem *input);
bool run_solve(solve_run *run, const problem *input);

void run_drop_solver(solve_run *run);
void run_release(solve_run *run);

bool run_converged(const solve_run *run);
int run_exit_status(const solve_run *run);
double run_profile_seconds(const solve_run *run); /* the sum of the parts */

/* Returns an exit status, having complained. */
int run_complain(const solve_run *run, const problem *input);

const cgsolve_attempt *last_attempt(const column_result *column);

/* The attempt that found the x returned. */
const cgsolve_attempt *best_attempt(const column_result *column);

/* A norm over |b|, or over the rest's where boundary rows were settled, with 0 for 0/0. */
double relative_to_b(const column_result *column, double norm);

#endif
