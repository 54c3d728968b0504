#pragma once

#include <math.h>

#include "precond/shapes.h"
#include "runtime/loop.h"

typedef struct {
    const double *diagonal;
    void *inverse;
    Precision precision;
    PreconditionerShape shape;
    double stand_in; // for an entry that has no inverse
} DiagonalInversion;

LOOP(invert_diagonal, DiagonalInversion) {
    const double inverse = 1 / (a.shape == SHAPE_POSITIVE ? fabs(a.diagonal[i]) : a.diagonal[i]);
    store_real(a.inverse, a.precision, i,
               fabs(inverse) <= precision_largest(a.precision) ? inverse : a.stand_in);
}

LOOP(invert_complex_diagonal, DiagonalInversion) {
    Complex entry = ((const Complex *)a.diagonal)[i];
    if (shape_is_hermitian(a.shape))
        entry = a.shape == SHAPE_POSITIVE ? magnitude_of(entry) : signed_magnitude(entry);
    const Complex inverse = ratio_of(complex_of(1, 0), entry);
    ((Complex *)a.inverse)[i] =
        magnitude_of(inverse) <= precision_largest(a.precision) ? inverse : complex_of(a.stand_in, 0);
}
