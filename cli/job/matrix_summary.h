/* What a matrix looks like, in little enough memory to outlive it. */
#ifndef CLI_PORTRAIT_H
#define CLI_PORTRAIT_H

#include "cli/job/problem.h"

#define PORTRAIT_CELLS 128
#define PORTRAIT_BINS 34

typedef struct {
    int64_t shortest, longest, rows;
} length_bin;

typedef struct {
    cgsolve_matrix_info info;
    int bins;
    length_bin bin[PORTRAIT_BINS];
    int side;       /* of the picture, in cells; 0 without one */
    int64_t *cells; /* nonzeros in each, row after row */
} portrait;

/* Returns an exit status, having complained if it isn't 0. Only a square matrix can have a picture. */
int portrait_take(portrait *looks, const problem *input, int threads, bool with_picture);
void portrait_release(portrait *looks);

bool has_one_signed_diagonal(const portrait *looks);

#endif
