/* Output files: checked before the work starts, and written by the library's atomic writer. */
#ifndef CLI_SYSTEM_OUTPUT_H
#define CLI_SYSTEM_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* "-", which is standard input or standard output. `path` may be NULL. */
bool is_standard_stream(const char *path);

/* Whether writing `output` would replace `input`, or the file of another output. */
bool output_is_input(const char *output, const char *input);
bool outputs_collide(const char *first, const char *second);

/* Both return an exit status, having complained if it isn't 0. A path in .gz is compressed. */
int output_check(const char *path);
int output_write(const char *path, void (*print)(FILE *stream, const void *data), const void *data);

#endif
