/* A solve, as text for people. */
#ifndef CLI_OUTPUT_SUMMARY_H
#define CLI_OUTPUT_SUMMARY_H

#include "cli/job/run.h"
#include "cli/output/table.h"
#include "cli/output/units.h"

short_text as_attempt(const cgsolve_attempt *attempt); /* cg + jacobi */
short_text as_outcome(const solve_run *run);           /* converged in 12 iterations */
const char *part_title(int part);

void show_settings(printer to, const problem *input, const solve_run *run, bool verbose);
void show_outcome(printer to, const solve_run *run, bool verbose);
void show_attempts(printer to, const column_result *column);
void show_columns(printer to, const solve_run *run, bool verbose);
void show_times(printer to, const problem *input, const solve_run *run, double write_seconds);
void show_profile(printer to, const solve_run *run);

void show_advice(printer to, const solve_run *run);
void show_shortcut(printer to, const solve_run *run);

/* The flags that go straight to the best attempt, or NULL if there was only one. The caller frees them. */
char *shortcut_flags(const solve_run *run);

#endif
