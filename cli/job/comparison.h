/* Several combinations of settings, run on one system and ranked. */
#ifndef CLI_CONTEST_H
#define CLI_CONTEST_H

#include "cli/job/matrix_summary.h"
#include "cli/job/run.h"

typedef struct {
    char *label;
    char *flags; /* that select it */
    bool ran;    /* if not, run.error says why */
    solve_run run;
    double spmv_share; /* NaN if unknown */
} contestant;

typedef struct {
    int count;
    contestant *entry; /* those that converged by time, then the rest by residual */
} contest;

/* After Ctrl-C, it holds the combinations begun so far. Only the first in rank keeps its x. */
void contest_run(contest *ranking, const request *asked, const problem *input, const portrait *looks);
void contest_release(contest *ranking);

/* Set-up and solve. */
double contestant_seconds(const contestant *entry);

#endif
