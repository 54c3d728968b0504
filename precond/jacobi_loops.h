#pragma once

#include <math.h>

#include "runtime/loop.h"

typedef struct {
    const double *diagonal;
    void *inverse;
    Precision precision;
    bool positive;
    double stand_in; // for an entry that has no inverse
} DiagonalInversion;

LOOP(invert_diagonal, DiagonalInversion) {
    const double inverse = 1 / (a.positive ? fabs(a.diagonal[i]) : a.diagonal[i]);
    store_real(a.inverse, a.precision, i,
               fabs(inverse) <= precision_largest(a.precision) ? inverse : a.stand_in);
}
