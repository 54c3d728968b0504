#pragma once

#include <math.h>

#include "runtime/loop.h"

typedef struct {
    Precision precision;
    const int32_t *place;
    int32_t leading;
    void *leading_part, *constraint_part;
    const void *from;
    void *to;
    const int *skip;
} BlockVectors;

LOOP(schur_split_vector, BlockVectors) {
    if (a.skip && *a.skip)
        return;
    const int32_t place = a.place[i];
    const double value = load_real(a.from, a.precision, i);
    if (place < a.leading)
        store_real(a.leading_part, a.precision, place, value);
    else
        store_real(a.constraint_part, a.precision, place - a.leading, value);
}

LOOP(schur_merge_vector, BlockVectors) {
    if (a.skip && *a.skip)
        return;
    const int32_t place = a.place[i];
    store_real(a.to, a.precision, i,
               place < a.leading ? load_real(a.leading_part, a.precision, place)
                                 : load_real(a.constraint_part, a.precision, place - a.leading));
}

typedef struct {
    Precision precision;
    bool triangular, cycled; // with `cycled`, z holds L^-1 r
    const double *alpha, *theta, *diagonal;
    const void *r;
    void *z;
    const int *skip;
} ComplementSum;

// z = -S^-1 r, or |S|^-1 r
LOOP(schur_sum_complement, ComplementSum) {
    if (a.skip && *a.skip)
        return;
    const double diagonal = a.triangular ? a.diagonal[i] : fabs(a.diagonal[i]);
    const double sum = *a.alpha * load_real(a.r, a.precision, i) / diagonal +
                       (a.cycled ? *a.theta * load_real(a.z, a.precision, i) : 0);
    store_real(a.z, a.precision, i, a.triangular ? -sum : sum);
}
