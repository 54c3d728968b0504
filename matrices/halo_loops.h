#pragma once

#include "runtime/loop.h"

// Items are aligned to their size where that is 4 or 8, and pairs of doubles to 8.
typedef struct {
    const int32_t *entries;
    const void *from;
    void *to;
    size_t bytes;
} HaloPacking;

LOOP(pack_halo_items, HaloPacking) {
    const size_t entry = (size_t)a.entries[i];
    if (a.bytes == sizeof(double))
        ((double *)a.to)[i] = ((const double *)a.from)[entry];
    else if (a.bytes == 2 * sizeof(double))
        for (size_t k = 0; k < 2; k++)
            ((double *)a.to)[2 * (size_t)i + k] = ((const double *)a.from)[2 * entry + k];
    else if (a.bytes == sizeof(float))
        ((float *)a.to)[i] = ((const float *)a.from)[entry];
    else
        for (size_t k = 0; k < a.bytes; k++)
            ((char *)a.to)[(size_t)i * a.bytes + k] = ((const char *)a.from)[entry * a.bytes + k];
}
