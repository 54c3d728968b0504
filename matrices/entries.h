// Helps loops that split a matrix by entries, so that one long row can't hold up the rest.
#pragma once

#include "matrices/search.h"
#include "runtime/loop.h"

// Each turn searches for its first row. A GPU hides that and wants neighbouring threads on neighbouring
// entries, while a CPU must spread it over many entries.
static inline int64_t entries_per_turn(const Device *device) {
    return device->is_gpu ? 1 : 64;
}

// May be out of date, and so too high.
LOOP_FUNCTION int64_t first_so_far(const int64_t *first) {
    return *(const volatile int64_t *)first;
}

// Lowers *first to `at`. Looking beforehand spares the atomic when millions of turns have a find.
LOOP_FUNCTION void note_first(int64_t *first, int64_t at) {
    if (at < first_so_far(first))
        atomic_min64(first, at);
}
