/* The HTML report: one file that needs nothing else. */
#ifndef CLI_OUTPUT_HTML_REPORT_H
#define CLI_OUTPUT_HTML_REPORT_H

#include "cli/output/solve_results.h"

/* `data` is a solve_results. */
void html_report_write(FILE *out, const void *data);

/* Its parts. */
extern const char html_style[], html_script[];
void html_put_time_split(FILE *out, const problem *input, const solve_run *run);
void html_put_bandwidth(FILE *out, const problem *input, const solve_run *run);
void html_put_times_ranked(FILE *out, const comparison *ranking);
void html_put_row_lengths(FILE *out, const matrix_summary *summary);
void html_put_spy_plot(FILE *out, const matrix_summary *summary);

#endif
