/* A solve, told to people. */
#ifndef CLI_SUMMARY_H
#define CLI_SUMMARY_H

#include "cli/job/run.h"
#include "cli/output/table.h"
#include "cli/output/units.h"

phrase as_attempt(const cgsolve_attempt *attempt); /* cg + jacobi */
phrase as_verdict(const solve_run *run);           /* converged in 12 iterations */
const char *part_title(int part);

void show_setting(sheet to, const problem *input, const solve_run *run, bool verbose);
void show_outcome(sheet to, const solve_run *run, bool verbose);
void show_attempts(sheet to, const column_record *column);
void show_columns(sheet to, const solve_run *run, bool verbose);
void show_times(sheet to, const problem *input, const solve_run *run, double write_seconds);
void show_profile(sheet to, const solve_run *run);

void show_advice(sheet to, const solve_run *run);
void show_shortcut(sheet to, const solve_run *run);

/* The flags that go straight to the best attempt, or NULL if there was only one. The caller frees them. */
char *shortcut_flags(const solve_run *run);

#endif
