// What the process's control groups allow it, in version 1 or 2: the tightest limit from its own group up.
#pragma once

#include "runtime/portable.h"

BEGIN_C

// INT64_MAX, or nearly that, stands for no limit.
typedef struct {
    int64_t limit;
    int64_t unused;           // cached files count as unused, since they give way
    int64_t unused_with_swap; // that, and the swap that the groups may still take
} GroupMemory;

// `root` goes before every path, and is "" but in tests.
GroupMemory cgroup_memory(const char *root);

// The CPU quota in cores, rounded up. INT_MAX for none.
int cgroup_cores(const char *root);

END_C
