// How many threads a parallel region gets. No result may depend on the answer.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// `threads`, or for 0 all cores: OpenMP's default, held to the CPU quota unless OMP_NUM_THREADS gives it.
int threads_or_all(int threads);

// Goes in the num_threads clause of every parallel region, because OpenMP ends the process if a thread can't
// start, and spins while one waits for a core. Gives up to `wanted` threads, all running already. `work`
// counts steps of about a nanosecond, such as a product's nonzeros.
int threads_granted(int wanted, int64_t work);

END_C
