// Sharing host work among threads.
#pragma once

#include "runtime/threads.h"

// The threads worth waking for `count` items, if each should get at least `grain`. 0 threads means all cores.
static inline int team_size(int threads, int64_t count, int64_t grain) {
    return (int)max64(1, min64(threads_or_all(threads), count / grain));
}

// The same for a num_threads clause, where a grain is some tens of microseconds' work.
static inline int team_granted(int threads, int64_t count, int64_t grain) {
    return threads_granted(team_size(threads, count, grain), count / grain << 16);
}

// Where part `part` of `parts` nearly equal ones begins.
static inline int64_t share_start(int64_t count, int64_t part, int64_t parts) {
    return count / parts * part + min64(part, count % parts);
}
