/* All that is known once the solving is over. */
#ifndef CLI_OUTPUT_SOLVE_RESULTS_H
#define CLI_OUTPUT_SOLVE_RESULTS_H

#include "cli/output/chart.h"

typedef struct {
    const request *asked;
    const problem *input;
    const matrix_summary *summary;
    const solve_run *run;      /* the best, in a comparison */
    const comparison *ranking; /* NULL for a plain solve */
    const chart *plot;
} solve_results;

#endif
