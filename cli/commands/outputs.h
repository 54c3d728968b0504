/* The outputs that `solve` and `compare` share. */
#ifndef CLI_COMMANDS_OUTPUTS_H
#define CLI_COMMANDS_OUTPUTS_H

#include "cli/output/solve_results.h"

bool wants_chart(const request *asked);

/* Writes every file asked for, even after one has failed, and draws the terminal's plot. Returns an exit
 * status, having complained if it isn't 0. */
int write_outputs(const solve_results *results);

#endif
