#pragma once

#include "matrices/inspect.h"
#include "runtime/loop.h"

typedef struct {
    const uint8_t *traits;
    void *z;
    Precision precision;
    const int *skip;
} IsolatedRows;

// Those rows are settled, and the matrix is symmetric only while they stay so.
LOOP(zero_isolated_rows, IsolatedRows) {
    if (a.traits[i] & ROW_ISOLATED && !(a.skip && *a.skip))
        store_scalar(a.z, a.precision, i, 0);
}
