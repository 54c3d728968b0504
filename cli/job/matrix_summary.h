/* A matrix's statistics and spy plot, in little enough memory to outlive it. */
#ifndef CLI_JOB_MATRIX_SUMMARY_H
#define CLI_JOB_MATRIX_SUMMARY_H

#include "cli/job/problem.h"

#define SPY_PLOT_CELLS 128
#define MOST_LENGTH_BINS 34

typedef struct {
    int64_t shortest, longest, rows;
} length_bin;

typedef struct {
    cgsolve_matrix_info info;
    cgsolve_suggestion suggestion; /* for the problem's device; zeros unless the matrix is square */
    int bins;
    length_bin bin[MOST_LENGTH_BINS];
    int side;       /* of the spy plot, in cells; 0 without one */
    int64_t *cells; /* nonzeros in each, row after row */
} matrix_summary;

/* Returns an exit status, having complained if it isn't 0. Only a square matrix can have a spy plot. */
int matrix_summary_compute(matrix_summary *summary, const problem *input, int threads, bool with_spy_plot);
void matrix_summary_release(matrix_summary *summary);

#endif
