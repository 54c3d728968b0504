/* The matrix, b and the device: the lines and keys that several commands share. */
#ifndef CLI_OUTPUT_PROBLEM_REPORT_H
#define CLI_OUTPUT_PROBLEM_REPORT_H

#include "cli/job/matrix_summary.h"
#include "cli/output/json.h"
#include "cli/output/table.h"
#include "cli/output/units.h"

void show_matrix(printer to, const problem *input, bool with_format);
void show_b(printer to, const problem *input);

/* `detail` may be NULL. */
void show_device(printer to, const problem *input, const char *detail);

/* Symmetry, diagonal, dominance, row lengths and so on. */
void show_matrix_summary(printer to, const problem *input, const matrix_summary *summary);

/* How the matrix is held and numbered. */
void show_layout(printer to, const cgsolve_layout *layout);
void show_ranks(printer to, const cgsolve_layout *layout); /* nothing without MPI */

short_text as_lengths(const length_bin *bin); /* 5 or 8-15 */

/* The files that a request has written. */
void show_outputs(printer to, const request *asked);

void json_matrix(json_writer *json, const problem *input);
void json_device(json_writer *json, const problem *input);
void json_holding_settings(json_writer *json, const cgsolve_options *options);

/* `layout` is NULL where it isn't known. */
void json_layout(json_writer *json, const cgsolve_layout *layout);
void json_ranks(json_writer *json, const cgsolve_layout *layout); /* nothing without MPI */

#endif
