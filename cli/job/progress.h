/* What the user sees while waiting. A short run shows nothing. */
#ifndef CLI_JOB_PROGRESS_H
#define CLI_JOB_PROGRESS_H

#include "solver/cgsolve.h"

/* Says what is going on, for work that can't say how far it is. */
void progress_note(const char *activity);

void progress_of_read(const char *name, int64_t bytes, int64_t total, double seconds);
void progress_of_write(const char *name, int64_t done, int64_t total, double seconds);

typedef struct {
    const char *label;
    int64_t columns;
    int64_t max_iterations; /* negative if unknown */

    /* Since the attempt was first seen. */
    int32_t attempt;
    int64_t column;
    int64_t first_iteration;
    double first_seconds, first_residual, best_residual;
} solve_monitor;

/* A cgsolve_monitor whose data is a solve_monitor. It also passes Ctrl-C on. */
int progress_of_solve(const cgsolve_progress *progress, void *data);

/* A cgsolve_setup_monitor, which cancels likewise. */
int progress_of_setup(const char *step, double done, void *data);

#endif
