/* Output files, checked before the work starts. */
#ifndef CLI_SYSTEM_OUTPUT_H
#define CLI_SYSTEM_OUTPUT_H

#include "solver/cgsolve.h"

#include <stdbool.h>

/* "-", which is standard input or standard output. `path` may be NULL. */
bool is_standard_stream(const char *path);

/* Whether writing `output` would replace `input`, or the file of another output. */
bool output_is_input(const char *output, const char *input);
bool outputs_collide(const char *first, const char *second);

/* Whether `content` can be written under that name. Returns an exit status, having complained if it isn't 0.
 */
int output_check(const char *path, cgsolve_content content);

#endif
