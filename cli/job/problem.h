/* The input of a command: the matrix and, for a solve, b and the first guess. */
#ifndef CLI_JOB_PROBLEM_H
#define CLI_JOB_PROBLEM_H

#include "cli/arguments/request.h"
#include "cli/job/hints.h"
#include "cli/system/probe.h"

typedef struct {
    const char *name; /* of the matrix, for people */
    char *format;
    cgsolve_matrix *matrix; /* NULL once dropped */
    cgsolve_sparse a;       /* this rank's rows, as b and x0 have; its sizes outlive the matrix */
    int64_t first_row;
    int64_t rows, nnz; /* on all ranks */
    bool one_triangle;

    bool is_complex; /* A, b or x0 is. Each entry of b, x0 and x is then a pair. */
    int64_t columns; /* of b */
    double *b;
    double *x0; /* as many columns as b, or NULL */
    char *b_origin;
    bool x_is_ones;
    hint_files hints;

    device_probe probe;
    double read_seconds;
    double device_seconds; /* waited for the device after reading */
} problem;

/* Each takes a zeroed problem and returns an exit status, having complained if it isn't 0. */
int problem_read_matrix(problem *input, const request *asked, const char *path); /* any shape; no device */
int problem_read_operator(problem *input, const request *asked);                 /* with the device */
int problem_read_system(problem *input, const request *asked);                   /* square, with b too */

static inline int64_t problem_column(const problem *input, int64_t entry) {
    return input->a.column_type == CGSOLVE_INT64 ? ((const int64_t *)input->a.column)[entry]
                                                 : ((const int32_t *)input->a.column)[entry];
}

static inline bool problem_has_complex_matrix(const problem *input) {
    return input->a.value_type == CGSOLVE_COMPLEX128;
}

/* The doubles in a column of b, x0 or x. */
static inline int64_t problem_column_length(const problem *input) {
    return input->a.rows * (input->is_complex ? 2 : 1);
}

/* The caller frees it. It is complex where the matrix is. */
double *problem_times_ones(const problem *input);

void problem_drop_matrix(problem *input);
void problem_release(problem *input);

#endif
