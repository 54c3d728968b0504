/* Each command ends through process_finish() and returns its exit status. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

#include "cli/arguments/request.h"

int command_solve(const request *asked);
int command_spmv(const request *asked);
int command_compare(const request *asked);
int command_info(const request *asked);
int command_gen(const request *asked);

#endif
