/* A solve, told to programs: JSON and the history's CSV. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "cli/job/run.h"
#include "cli/output/json.h"

/* The settings that a run was given. */
void json_settings(json_writer *json, const cgsolve_options *options);

/* The outcome, with its attempts, columns and profile. */
void json_run(json_writer *json, const solve_run *run);

/* Members of an open `seconds` object. */
void json_input_seconds(json_writer *json, const problem *input);
void json_run_seconds(json_writer *json, const solve_run *run);

#define HISTORY_HEADER "iteration,residual,relative_residual,true_relative_residual,attempt,column"

/* `label` is one more field for each line, or NULL. */
void write_history_lines(FILE *out, const solve_run *run, const char *label);

#endif
