#pragma once

#include <math.h>

#include "runtime/loop.h"

typedef struct {
    const double *x0; // may be NULL or x
    double *x;
} FirstGuesses;

LOOP(take_first_guesses, FirstGuesses) {
    a.x[i] = a.x0 && fabs(a.x0[i]) <= DBL_MAX ? a.x0[i] : 0;
}

typedef struct {
    const double *values;
    double most;
    int32_t *found;
} ExcessSearch;

// NaN is an excess too.
LOOP(find_excess, ExcessSearch) {
    if (!(fabs(a.values[i]) <= a.most))
        atomic_or32(a.found, 1);
}
