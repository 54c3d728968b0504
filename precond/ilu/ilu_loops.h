// Between the method's vectors and the scaled, permuted vector that the triangular solves work on.
#pragma once

#include "runtime/complex_number.h"
#include "runtime/loop.h"

typedef struct {
    const int32_t *source;
    const double *scale;
    Precision precision;
    double *work; // pairs for complex vectors
    const void *r;
    void *z;
    const int *skip;
} IluTransfer;

PORTABLE Precision work_precision(Precision of_vectors) {
    return of_vectors == PRECISION_COMPLEX ? PRECISION_COMPLEX : PRECISION_DOUBLE;
}

LOOP(ilu_gather, IluTransfer) {
    if (!a.skip || !*a.skip)
        store_scalar(a.work, work_precision(a.precision), i,
                     a.scale[a.source[i]] * load_scalar(a.r, a.precision, a.source[i]));
}

LOOP(ilu_scatter, IluTransfer) {
    if (!a.skip || !*a.skip)
        store_scalar(a.z, a.precision, a.source[i],
                     a.scale[a.source[i]] * load_scalar(a.work, work_precision(a.precision), i));
}
