// Each of these reads its neighbours from one array and writes to another, so the order of turns can't
// matter.
#pragma once

#include <math.h>

#include "precond/amg/aggregate_sums.h"
#include "precond/amg/aggregation.h"
#include "runtime/lanes.h"

// A row's standing is one of these, or the priority of a candidate, which lies between them.
#define NOT_A_ROOT 0U
#define ROOT UINT32_MAX

typedef struct {
    Csr csr;
    Strength strength;
    uint32_t *standing;
    uint32_t *best_nearby; // the highest standing within one link
    int32_t *undecided;    // not 0 while a candidate is left
    int64_t first_row;     // among all ranks' rows
    int lanes;
} Election;

// Scrambles 31 bits one to one, so only rows that are 2^31 apart tie. Both may then be roots.
LOOP_FUNCTION uint32_t root_priority(int64_t row) {
    uint32_t bits = (uint32_t)row;
    for (int round = 0; round < 3; round++) {
        bits = (bits * 0x2c9277b5U + 0x3c6ef35fU) & INT32_MAX;
        bits ^= bits >> 15;
    }
    return bits + 1;
}

LOOP_FUNCTION uint32_t highest_within_one_link(const Election a, const uint32_t *values, Lane lane) {
    uint32_t highest = values[lane.row];
    const int64_t end = a.csr.row_start[lane.row + 1];
    for (int64_t k = a.csr.row_start[lane.row] + lane.index; k < end && highest != ROOT; k += lane.count) {
        const uint32_t value = a.strength.link[k] == LINK_MUTUAL ? values[a.csr.column[k]] : NOT_A_ROOT;
        highest = value > highest ? value : highest;
    }
    return lanes_max(lane, highest);
}

LOOP(amg_nominate_roots, Election) {
    const bool takes_part = a.strength.threshold[i] > 0;
    const int64_t end = takes_part ? a.csr.row_start[i + 1] : 0;
    bool linked = false;
    for (int64_t k = a.csr.row_start[i]; k < end && !linked; k++)
        linked = a.strength.link[k] == LINK_MUTUAL;
    a.standing[i] = linked ? root_priority(a.first_row + i) : NOT_A_ROOT;
    a.best_nearby[i] = a.standing[i];
}

LOOP(amg_poll_neighbours, Election) {
    const Lane lane = lane_of(i, a.lanes);
    if (a.best_nearby[lane.row] == ROOT || a.best_nearby[lane.row] == NOT_A_ROOT) // those two are final
        return;
    const uint32_t best = highest_within_one_link(a, a.standing, lane);
    if (lane.index == 0)
        a.best_nearby[lane.row] = best;
}

LOOP(amg_decide_roots, Election) {
    const Lane lane = lane_of(i, a.lanes);
    const uint32_t own = a.standing[lane.row];
    if (own == ROOT || own == NOT_A_ROOT)
        return;
    const uint32_t best = highest_within_one_link(a, a.best_nearby, lane);
    if (lane.index > 0)
        return;
    if (best == own)
        a.standing[lane.row] = ROOT;
    else if (best == ROOT)
        a.standing[lane.row] = NOT_A_ROOT;
    else if (*a.undecided == 0)
        atomic_add32(a.undecided, 1);
}

// Until they are numbered, aggregates go by the rows of their roots.
typedef struct {
    const uint32_t *standing;
    int32_t *root;
} RootLabels;

LOOP(amg_label_roots, RootLabels) {
    a.root[i] = a.standing[i] == ROOT ? (int32_t)i : NO_AGGREGATE;
}

typedef struct {
    Csr csr;
    Strength strength;
    LinkKind weakest_link;
    const int32_t *root;
    int32_t *next_root;
    int32_t lower_roots; // the foreign roots on lower ranks, whose labels are the first after the rows
    int lanes;
} Growth;

LOOP_FUNCTION bool is_on_lower_rank(const Growth a, int32_t root) {
    return root >= a.csr.rows && root - a.csr.rows < a.lower_roots;
}

// Of equals, the one that comes first among all ranks' rows.
LOOP_FUNCTION int32_t most_coupled_root(const Growth a, Lane lane) {
    AggregateSums sums;
    sums.count = 0;
    for (int64_t k = a.csr.row_start[lane.row] + lane.index; k < a.csr.row_start[lane.row + 1];
         k += lane.count) {
        const int32_t column = a.csr.column[k];
        if (a.strength.link[k] >= a.weakest_link && a.root[column] != NO_AGGREGATE)
            add_to_aggregate(&sums, a.root[column], fabs(a.csr.value[k]) * a.strength.scale[column]);
    }
    merge_aggregate_sums(lane, NO_AGGREGATE, &sums);
    int best = 0;
    for (int k = 1; k < sums.count; k++) {
        const bool precedes =
            is_on_lower_rank(a, sums.aggregate[k]) && !is_on_lower_rank(a, sums.aggregate[best]);
        best = sums.sum[k] > sums.sum[best] || (precedes && sums.sum[k] == sums.sum[best]) ? k : best;
    }
    return sums.count > 0 ? sums.aggregate[best] : NO_AGGREGATE;
}

LOOP(amg_grow_aggregates, Growth) {
    const Lane lane = lane_of(i, a.lanes);
    const bool waiting = a.root[lane.row] == NO_AGGREGATE && a.strength.threshold[lane.row] > 0;
    const int32_t root = waiting ? most_coupled_root(a, lane) : a.root[lane.row];
    if (lane.index == 0)
        a.next_root[lane.row] = root;
}

typedef struct {
    const double *threshold;
    int32_t *root;
    int32_t *number;
    int32_t rows, count; // the rank's own
} Numbering;

// A row that found no aggregate becomes one.
LOOP(amg_mark_roots, Numbering) {
    if (a.root[i] == NO_AGGREGATE && a.threshold[i] > 0)
        a.root[i] = (int32_t)i;
    a.number[i] = a.root[i] == i;
}

// Foreign aggregates keep the order of their roots.
LOOP(amg_number_aggregates, Numbering) {
    if (a.root[i] != NO_AGGREGATE)
        a.root[i] = a.root[i] < a.rows ? a.number[a.root[i]] : a.root[i] - a.rows + a.count;
}
