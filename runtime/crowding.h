// The rule for busy cores. A region ends only when all its threads have had a core, and the others spin until
// then, so one thread too many can cost every region a time slice.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// Start from zeros.
typedef struct {
    int free_cores;  // 0 while none is known to be busy
    int setbacks;    // crowded spells, less calm ones
    double retry_at; // when to try more threads
} Crowding;

// Takes in that, of a team of `size`, on average `waiting` threads have lately been waiting for a core.
void crowding_update(Crowding *crowding, int size, double waiting, double now);

// How many of `wanted` threads a region should take. `work` is as for threads_granted().
int crowding_allows(const Crowding *crowding, int wanted, int64_t work);

END_C
