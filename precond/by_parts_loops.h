#pragma once

#include "runtime/loop.h"

typedef struct {
    const double *from;
    double *to;
    int part;
    const int *skip; // may be NULL
} PartMove;

LOOP(take_part, PartMove) {
    a.to[i] = a.from[2 * i + a.part];
}

LOOP(put_part, PartMove) {
    if (!a.skip || !*a.skip)
        a.to[2 * i + a.part] = a.from[i];
}
