// Groups rows around a maximal set of roots that are more than two strong links apart (Bell, Dalton and
// Olson).
#pragma once

#include "matrices/halo.h"
#include "precond/amg/strength.h"

enum { NO_AGGREGATE = -1 };

typedef struct {
    int32_t count;
    int32_t *of_row; // on the device; NO_AGGREGATE for a row that is left to the smoother
} Aggregates;

// They are numbered in the order of their roots, so the next level keeps this one's locality. On ranks, each
// groups its own rows, and its ghosts are in no aggregate yet.
Aggregates aggregates_find(Device *device, const Csr *a, const Strength *strength);

// Gives the ghosts of `rows` their owners' aggregates, and returns the halo that numbers those. Collective.
Halo *share_aggregates(const Halo *rows, const Aggregates *aggregates);
