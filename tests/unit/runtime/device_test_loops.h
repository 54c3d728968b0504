#pragma once

#include "runtime/loop.h"

typedef struct {
    int64_t *values;
    int64_t step;
} AddMultiples;

LOOP(add_multiples, AddMultiples) {
    a.values[i] += a.step * i;
}

typedef struct {
    int64_t *sum_least_most;
} GatherTurns;

LOOP(gather_turns, GatherTurns) {
    atomic_add64(a.sum_least_most, i);
    atomic_min64(a.sum_least_most + 1, -i);
    atomic_max64(a.sum_least_most + 2, i);
}
