#pragma once

#include "matrices/search.h"
#include "runtime/lanes.h"

typedef struct {
    Csr from, to; // the second has its pattern
    int lanes;
} Mirroring;

LOOP(mirror_values, Mirroring) {
    const Lane lane = lane_of(i, a.lanes);
    for (int64_t k = a.to.row_start[lane.row] + lane.index; k < a.to.row_start[lane.row + 1]; k += lane.count)
        store_scalar(a.to.value, csr_precision(&a.to), k, scalar_at(&a.from, a.to.column[k], lane.row));
}
