#pragma once

#include <math.h>

#include "runtime/hash.h"
#include "runtime/loop.h"

typedef struct {
    void *to;
    Precision to_precision;
    const void *from;
    Precision from_precision;
} PrecisionChange;

LOOP(change_precision, PrecisionChange) {
    store_real(a.to, a.to_precision, i, load_real(a.from, a.from_precision, i));
}

typedef struct {
    double *x;
} InPlace;

// Keeps the exponent, so that a solution outside single precision's range survives.
LOOP(round_to_single, InPlace) {
    int exponent;
    const float fraction = (float)frexp(a.x[i], &exponent);
    a.x[i] = ldexp((double)fraction, exponent);
}

// Twice over, it changes nothing.
LOOP(scramble_signs, InPlace) {
    if (random_bits(0, (uint64_t)i) >> 63)
        a.x[i] = -a.x[i];
}
