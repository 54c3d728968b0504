#pragma once

#include "runtime/loop.h"

typedef struct {
    Precision precision;
    int32_t first, count;
    const void *own;
    void *whole;
} OwnPart;

// Zeros elsewhere make the sum over the ranks exact.
LOOP(amg_place_own_part, OwnPart) {
    const bool is_own = i >= a.first && i - a.first < a.count;
    store_real(a.whole, a.precision, i, is_own ? load_real(a.own, a.precision, i - a.first) : 0);
}

typedef struct {
    Precision precision;
    const int32_t *entry;
    const void *whole;
    void *read;
    const int *skip;
} EntryReading;

LOOP(amg_read_entries, EntryReading) {
    if (!a.skip || !*a.skip)
        store_real(a.read, a.precision, i, load_real(a.whole, a.precision, a.entry[i]));
}
