// Sums by aggregate, over the neighbours of one row.
#pragma once

#include "runtime/lanes.h"

enum { MOST_SUMMED_AGGREGATES = 16 };

// In increasing order of aggregate. Start with a count of 0.
typedef struct {
    int count;
    int32_t aggregate[MOST_SUMMED_AGGREGATES];
    double sum[MOST_SUMMED_AGGREGATES];
} AggregateSums;

// Returns false, and adds nothing, where the aggregate is new and there is no room for it.
PORTABLE bool add_to_aggregate(AggregateSums *sums, int32_t aggregate, double amount) {
    int at = 0;
    while (at < sums->count && sums->aggregate[at] < aggregate)
        at++;
    if (at < sums->count && sums->aggregate[at] == aggregate) {
        sums->sum[at] += amount;
        return true;
    }
    if (sums->count == MOST_SUMMED_AGGREGATES)
        return false;
    for (int k = sums->count++; k > at; k--) {
        sums->aggregate[k] = sums->aggregate[k - 1];
        sums->sum[k] = sums->sum[k - 1];
    }
    sums->aggregate[at] = aggregate;
    sums->sum[at] = amount;
    return true;
}

// Gives each of a row's lanes the sums of them all, as far as there is room. `kept`, unless it is negative,
// is sure to find room.
LOOP_FUNCTION void merge_aggregate_sums(Lane lane, int32_t kept, AggregateSums *sums) {
    if (lane.count == 1)
        return;
    AggregateSums all;
    all.count = 0;
    if (kept >= 0)
        add_to_aggregate(&all, kept, 0);
    for (int at = 0;;) {
        const int32_t own = at < sums->count ? sums->aggregate[at] : INT32_MAX,
                      least = -lanes_max(lane, -own);
        if (least == INT32_MAX)
            break;
        add_to_aggregate(&all, least, lanes_sum(lane, own == least ? sums->sum[at++] : 0));
    }
    sums->count = all.count;
    for (int k = 0; k < all.count; k++) {
        sums->aggregate[k] = all.aggregate[k];
        sums->sum[k] = all.sum[k];
    }
}
