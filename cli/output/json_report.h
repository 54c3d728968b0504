/* A solve as JSON. */
#ifndef CLI_OUTPUT_JSON_REPORT_H
#define CLI_OUTPUT_JSON_REPORT_H

#include "cli/job/run.h"
#include "cli/output/json.h"

/* The settings that a run was given. */
void json_settings(json_writer *json, const cgsolve_options *options);

/* The outcome, with its attempts, columns and profile. */
void json_run(json_writer *json, const solve_run *run);

/* Members of an open `seconds` object. */
void json_input_seconds(json_writer *json, const problem *input);
void json_run_seconds(json_writer *json, const solve_run *run);

#endif
