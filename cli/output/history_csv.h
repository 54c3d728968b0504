/* Each iteration's residual, as CSV. */
#ifndef CLI_OUTPUT_HISTORY_CSV_H
#define CLI_OUTPUT_HISTORY_CSV_H

#include "cli/job/comparison.h"

/* Of every run in `ranking`, or of `run` where that is NULL. */
void history_write_csv(FILE *out, const solve_run *run, const comparison *ranking);

#endif
