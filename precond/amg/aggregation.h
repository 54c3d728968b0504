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

// They are numbered in the order of their roots, so the next level keeps this one's locality.
// On ranks they cross the borders, and belong to the ranks of their roots. `count` is of the rank's own,
// `of_row` covers the ghosts too, and `numbering` gets the halo that numbers them.
Aggregates aggregates_find(Device *device, const LevelMatrix *a, const Strength *strength, Halo **numbering);
