/* Writes a command's files: shows how far each is, and gives way to Ctrl-C without leaving half a file. */
#ifndef CLI_COMMANDS_WRITING_H
#define CLI_COMMANDS_WRITING_H

#include "solver/cgsolve.h"

#include <stdbool.h>

typedef struct {
    const double *values;
    int64_t rows, columns;
    bool is_complex;
} vector_block;

/* The writes stand between these. A signal from before the first stops none of them: it asked for them. */
void writing_begin(void);
void writing_end(void);

/* Of two writes' exit statuses. A failure outweighs an interrupt. */
int graver_status(int first, int second);

/* Each returns an exit status, having complained if it isn't 0. Ranks write vectors together. */
int write_matrix_file(const char *path, const cgsolve_matrix *matrix, int threads);
int write_vector_file(const char *path, vector_block vectors, int threads);
int write_printed_file(const char *path, void (*print)(FILE *stream, const void *data), const void *data);

/* As write_vector_file(), but an x that a signal cuts short is saved beside `path`, as .npy, which is quick.
 */
int write_solution_file(const char *path, vector_block x, int threads);

#endif
