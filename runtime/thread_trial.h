// Finding out whether OpenMP could start threads, in a way that survives the answer no.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// The largest team that leaves most of a limited address space (`ulimit -v`) to data.
int threads_that_fit(void);

// How many more threads, up to `wanted`, can exist at once. They are gone again on return.
int threads_that_start(int wanted);

END_C
