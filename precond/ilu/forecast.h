// Tells early that an incomplete elimination is going to overrun a cap.
#pragma once

#include "precond/ilu/elimination.h"

typedef struct {
    int64_t used;
    int32_t rows;
} Checkpoint;

// Starts zeroed.
typedef struct {
    int64_t complete_entries; // of the rows done
    Checkpoint entries, work, cost;
} Forecast;

// From 0 to 1, once `rows` are done. Those left are the heavier ones, so it errs on the high side.
static inline double forecast_share(const Forecast *forecast, const EliminationTree *tree, int32_t rows) {
    const double by_rows = (double)rows / tree->n;
    const double by_entries = (double)forecast->complete_entries / (double)tree->entries;
    return by_rows > by_entries ? by_rows : by_entries;
}

// Two low estimates of the total. A mesh goes on at its mean pace. In a graph's dense core the rows to come
// are the ancestors of this one, and cost about as much as the latest.
static inline bool heads_past(Checkpoint *last, Checkpoint now, int64_t cap, const Forecast *forecast,
                              const EliminationTree *tree) {
    if (now.used > cap || now.used - last->used <= cap / 16)
        return now.used > cap;
    const double used = (double)now.used, pace = (used - (double)last->used) / (now.rows - last->rows);
    const double doomed = 1.5 * (double)cap;
    *last = now;
    return used > doomed * forecast_share(forecast, tree, now.rows) ||
           used + pace * tree->ancestors[now.rows - 1] / 2 > doomed;
}

// To be called after each row, with the totals so far.
static inline bool forecast_overruns(Forecast *f, const EliminationRules *rules, int32_t row, int64_t entries,
                                     int64_t work, int64_t cost) {
    const EliminationTree *tree = rules->tree;
    if (!tree)
        return false;
    f->complete_entries += tree->count[row];
    return heads_past(&f->entries, (Checkpoint){entries, row + 1}, rules->most_entries, f, tree) ||
           heads_past(&f->work, (Checkpoint){work, row + 1}, rules->most_work, f, tree) ||
           heads_past(&f->cost, (Checkpoint){cost, row + 1}, rules->most_cost, f, tree);
}
