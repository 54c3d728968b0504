#pragma once

#include "matrices/renumbering/locality.h"
#include "runtime/hash.h"
#include "runtime/lanes.h"

enum { LINE_ENTRIES = 16 };

// A window's lines are hashed into slots. The few that collide count as one.
typedef struct {
    int count, rows, slot_bits;
} SampleWindows;

typedef struct {
    Csr matrix;
    SampleWindows windows;
    const int32_t *old_row, *new_row; // or NULL
    int32_t *read;                    // for each slot, a bit for each entry of its line
    Locality *total;
    int lanes;
} LocalitySampling;

// Whichever turn sets a bit first counts it, so the totals don't depend on their order.
LOOP(sample_reads_of_x, LocalitySampling) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t window = (int)lane.row / a.windows.rows, share = a.matrix.rows / a.windows.count;
    const int64_t first = window * share + scramble_bits((uint32_t)window) % (share + 1);
    const int64_t place = (first + (int)lane.row % a.windows.rows) % a.matrix.rows,
                  row = a.old_row ? a.old_row[place] : place;
    int32_t columns = 0, lines = 0, *read = a.read + (window << a.windows.slot_bits);
    for (int64_t k = a.matrix.row_start[row] + lane.index; k < a.matrix.row_start[row + 1]; k += lane.count) {
        const uint32_t column = (uint32_t)(a.new_row ? a.new_row[a.matrix.column[k]] : a.matrix.column[k]);
        const int32_t bit = 1 << column % LINE_ENTRIES;
        const uint32_t slot = scramble_bits(column / LINE_ENTRIES) & ((1U << a.windows.slot_bits) - 1);
        const int32_t before = atomic_or32(read + slot, bit);
        columns += !(before & bit);
        lines += !before;
    }
    columns = (int32_t)lanes_sum(lane, columns);
    lines = (int32_t)lanes_sum(lane, lines);
    if (lane.index == 0) {
        atomic_add32(&a.total->entries, (int32_t)(a.matrix.row_start[row + 1] - a.matrix.row_start[row]));
        atomic_add32(&a.total->columns, columns);
        atomic_add32(&a.total->lines, lines);
    }
}
