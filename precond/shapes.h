// What a shape asks of M's entries.
#pragma once

#include "precond/preconditioner.h"

PORTABLE bool shape_is_hermitian(PreconditionerShape shape) {
    return shape == SHAPE_DEFINITE || shape == SHAPE_POSITIVE;
}

// The real number of z's magnitude, with the sign that CsrFacts gives a diagonal entry.
PORTABLE double signed_magnitude(Complex z) {
    const bool imaginary = real_part(z) == 0 && imaginary_part(z) != 0;
    return copysign(magnitude_of(z), imaginary ? imaginary_part(z) : real_part(z));
}
