/* What was worked on, and where: the lines and keys that several commands share. */
#ifndef CLI_SUBJECT_H
#define CLI_SUBJECT_H

#include "cli/job/matrix_summary.h"
#include "cli/output/json.h"
#include "cli/output/table.h"
#include "cli/output/units.h"

void show_matrix(sheet to, const problem *input, bool with_format);
void show_b(sheet to, const problem *input);

/* `detail` may be NULL. */
void show_device(sheet to, const problem *input, const char *detail);

/* Symmetry, diagonal, dominance, row lengths and so on. */
void show_portrait(sheet to, const problem *input, const portrait *looks);

phrase as_lengths(const length_bin *bin); /* 5 or 8-15 */

/* The files that a request has written. */
void show_outputs(sheet to, const request *asked);

void json_matrix(json_writer *json, const problem *input);
void json_device(json_writer *json, const problem *input);

#endif
