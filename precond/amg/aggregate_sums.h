// Sums by aggregate, over the neighbours of one row.
#pragma once

#include "runtime/portable.h"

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
