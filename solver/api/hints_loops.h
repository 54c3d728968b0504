#pragma once

#include <math.h>

#include "runtime/loop.h"

typedef struct {
    const double *values;
    int64_t *first;
} HintSearch;

LOOP(find_non_finite_hint, HintSearch) {
    if (!(fabs(a.values[i]) <= DBL_MAX))
        atomic_min64(a.first, i);
}

typedef struct {
    int64_t marked, first_invalid;
} MarkCount;

typedef struct {
    const uint8_t *marks;
    MarkCount *count;
} MarkCounting;

LOOP(count_constraint_marks, MarkCounting) {
    if (a.marks[i] == 1)
        atomic_add64(&a.count->marked, 1);
    else if (a.marks[i] > 1)
        atomic_min64(&a.count->first_invalid, i);
}
