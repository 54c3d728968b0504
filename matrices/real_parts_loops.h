#pragma once

#include "runtime/loop.h"

typedef struct {
    const double *pairs;
    double *parts;
} RealPartCopy;

LOOP(copy_real_parts, RealPartCopy) {
    a.parts[i] = a.pairs[2 * i];
}
