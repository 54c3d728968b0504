// A set of indices that gives up its least one in a few steps: a bit for each, a bit for each word of those
// that isn't empty, and so on up to one word.
#pragma once

#include "precond/ilu/workspace.h"

typedef struct {
    uint64_t *level[6];
    int top;
} IndexSet;

// For indices below `count`.
static inline IndexSet index_set_in(HostWorkspace *space, int32_t count) {
    IndexSet set = {.top = -1};
    for (int64_t words = count; set.top < 0 || words > 1;) {
        words = max64(divide_up(words, 64), 1);
        set.level[++set.top] = workspace_array(space, words, sizeof(uint64_t));
    }
    return set;
}

static inline bool index_set_is_empty(const IndexSet *set) {
    return set->level[set->top][0] == 0;
}

static inline void index_set_add(const IndexSet *set, uint32_t index) {
    for (int level = 0; level <= set->top; level++, index /= 64)
        set->level[level][index / 64] |= UINT64_C(1) << index % 64;
}

static inline int32_t index_set_pop(const IndexSet *set) {
    uint32_t least = 0;
    for (int level = set->top; level >= 0; level--)
        least = 64 * least + (uint32_t)__builtin_ctzll(set->level[level][least]);
    uint64_t emptied = 1;
    for (uint32_t level = 0, index = least; level <= (uint32_t)set->top; level++, index /= 64) {
        uint64_t *word = &set->level[level][index / 64];
        *word ^= emptied << index % 64;
        emptied = *word == 0;
    }
    return (int32_t)least;
}
