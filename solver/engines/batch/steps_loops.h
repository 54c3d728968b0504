#pragma once

#include "runtime/loop.h"
#include "solver/engines/batch/batch.h"

// Closes the gaps between the systems' logs. It has `longest` turns for each system.
typedef struct {
    const BatchStep *steps;
    int64_t room, longest;
    const int64_t *start; // of each system in `packed`, and their end
    BatchStep *packed;
} StepPacking;

LOOP(pack_batch_steps, StepPacking) {
    const int64_t system = i / a.longest, step = i % a.longest;
    if (a.start[system] + step < a.start[system + 1])
        a.packed[a.start[system] + step] = a.steps[system * a.room + step];
}
