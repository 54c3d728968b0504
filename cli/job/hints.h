/* The files that say more of a problem than A does: coordinates, near-null vectors and constraints. */
#ifndef CLI_JOB_HINTS_H
#define CLI_JOB_HINTS_H

#include "cli/arguments/request.h"

typedef struct {
    cgsolve_vectors *coordinates, *near_null;
    uint8_t *constraints;
} hint_files;

/* Takes zeroed hints and returns an exit status, having complained if it isn't 0. */
int hints_read(hint_files *hints, const request *asked, int64_t first_row, int64_t rows);

/* The options borrow the arrays. */
void hints_lend(const hint_files *hints, cgsolve_options *options);

void hints_release(hint_files *hints);

#endif
