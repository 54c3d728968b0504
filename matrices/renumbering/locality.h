// How closely together neighbouring rows read x, from a small sample.
#pragma once

#include "matrices/renumbering.h"

// Summed over windows of consecutive rows: their entries, the distinct columns of each window, and the
// 128-byte lines of x that hold those.
typedef struct {
    int32_t entries, columns, lines;
} Locality;

// As it would be in that order, which may be empty. `a` is on the device, in the old order. Waits.
Locality sample_locality(Device *device, const Csr *a, const Renumbering *renumbering);
