#pragma once

#include <math.h>

#include "matrices/inspect.h"
#include "runtime/loop.h"

typedef struct {
    Csr matrix;
    const uint8_t *traits;
    double sign; // of their diagonal, which becomes real
} Isolation;

LOOP(cut_off_isolated_rows, Isolation) {
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++) {
        const int32_t column = a.matrix.column[k];
        if ((a.traits[i] | a.traits[column]) & ROW_ISOLATED)
            store_scalar(a.matrix.value, csr_precision(&a.matrix), k,
                         column == i ? copysign(magnitude_of(csr_value(&a.matrix, k)), a.sign) : 0);
    }
}
