// A value of the factors, with the words that elimination needs beside those of runtime/complex_number.h.
#pragma once

#include "matrices/csr.h"

#if COMPLEX_FACTORS

typedef Complex Value;
typedef float _Complex SingleValue;

// The matrix is scaled, so squares stay in range until a factorisation has failed anyway.
PORTABLE double modulus(Value z) {
    return sqrt(squared_magnitude(z));
}

// The number of this modulus that points as `like` does.
PORTABLE Value with_phase(double size, Value like) {
    const double length = magnitude_of(like);
    return length == 0 ? size : size * complex_of(real_part(like) / length, imaginary_part(like) / length);
}

// Its square is z, and for real values |z|.
PORTABLE Value pivot_root(Value z) {
    const double re = real_part(z), im = imaginary_part(z);
    const double larger = sqrt((fabs(re) + magnitude_of(z)) / 2), smaller = im / (2 * larger);
    return re < 0 ? complex_of(smaller, larger) : complex_of(larger, smaller);
}

#else

typedef double Value;
typedef float SingleValue;

PORTABLE double modulus(Value z) {
    return fabs(z);
}

PORTABLE Value with_phase(double size, Value like) {
    return copysign(size, like);
}

PORTABLE Value pivot_root(Value z) {
    return sqrt(fabs(z));
}

#endif

enum { VALUE_PARTS = COMPLEX_FACTORS ? 2 : 1 };

PORTABLE Value *values_of(const Csr *a) {
    return (Value *)a->value;
}

PORTABLE Value inverse_of(Value z) {
    return ratio_of((Value)1, z);
}

// The entry across the diagonal from z, in a Hermitian matrix or a symmetric one.
PORTABLE Value mirror_of(Value z, bool hermitian) {
    return hermitian ? conjugate(z) : z;
}
