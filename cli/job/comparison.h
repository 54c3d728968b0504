/* Several combinations of settings, run on one system and ranked. */
#ifndef CLI_JOB_COMPARISON_H
#define CLI_JOB_COMPARISON_H

#include "cli/job/matrix_summary.h"
#include "cli/job/run.h"

typedef struct {
    char *label;
    char *flags; /* that select it */
    bool ran;    /* if not, run.error says why */
    solve_run run;
    double spmv_share; /* NaN if unknown */
} candidate;

typedef struct {
    int count;
    candidate *entry; /* those that converged by time, then the rest by residual */
} comparison;

/* After Ctrl-C, it holds the combinations begun so far. Only the first in rank keeps its x. */
void comparison_run(comparison *ranking, const request *asked, const problem *input,
                    const matrix_summary *summary);
void comparison_release(comparison *ranking);

/* Set-up and solve. */
double candidate_seconds(const candidate *entry);

#endif
