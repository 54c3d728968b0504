/* The HTML report: one file that needs nothing else. */
#ifndef CLI_PAGE_H
#define CLI_PAGE_H

#include "cli/output/chart.h"

/* All that is known once the solving is over. */
typedef struct {
    const request *asked;
    const problem *input;
    const portrait *looks;
    const solve_run *run;   /* the best, in a comparison */
    const contest *ranking; /* NULL for a plain solve */
    const chart *plot;
} findings;

/* `data` is the findings. */
void page_write(FILE *out, const void *data);

/* Its parts. */
extern const char page_style[], page_script[];
void page_put_time_split(FILE *out, const problem *input, const solve_run *run);
void page_put_bandwidth(FILE *out, const problem *input, const solve_run *run);
void page_put_times_ranked(FILE *out, const contest *ranking);
void page_put_row_lengths(FILE *out, const portrait *looks);
void page_put_pattern(FILE *out, const portrait *looks);

#endif
