#pragma once

#include <math.h>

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
    uint64_t hash = (uint64_t)(i + 1) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9ULL;
    if (hash >> 63)
        a.x[i] = -a.x[i];
}
