#pragma once

#include "matrices/renumbering/locality.h"
#include "matrices/renumbering/scramble.h"
#include "runtime/lanes.h"

enum { LOCALITY_WINDOWS = 64, LOCALITY_ROWS = 64, LINE_ENTRIES = 16 };

// A window's lines are hashed into so many slots. The few that collide count as one.
enum { LINE_SLOTS = 4096 };

typedef struct {
    Csr matrix;
    const int32_t *old_row, *new_row; // or NULL
    int32_t *read;                    // for each slot, whether a line of it is read
    Locality *total;
    int lanes;
} LocalitySampling;

// Whichever turn marks a slot first counts it, so the totals don't depend on their order.
LOOP(sample_reads_of_x, LocalitySampling) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t window = lane.row / LOCALITY_ROWS, share = a.matrix.rows / LOCALITY_WINDOWS;
    const int64_t first = window * share + scramble_bits((uint32_t)window) % (share + 1);
    const int64_t place = (first + lane.row % LOCALITY_ROWS) % a.matrix.rows,
                  row = a.old_row ? a.old_row[place] : place;
    int32_t lines = 0, *read = a.read + window * LINE_SLOTS;
    for (int64_t k = a.matrix.row_start[row] + lane.index; k < a.matrix.row_start[row + 1]; k += lane.count) {
        const uint32_t column = (uint32_t)(a.new_row ? a.new_row[a.matrix.column[k]] : a.matrix.column[k]);
        lines += !atomic_or32(read + scramble_bits(column / LINE_ENTRIES) % LINE_SLOTS, 1);
    }
    lines = (int32_t)lanes_sum(lane, lines);
    if (lane.index == 0) {
        atomic_add32(&a.total->entries, (int32_t)(a.matrix.row_start[row + 1] - a.matrix.row_start[row]));
        atomic_add32(&a.total->lines, lines);
    }
}
