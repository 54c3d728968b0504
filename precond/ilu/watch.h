// Reports the progress of a step's loops, and ends them once the caller cancels or anything fails.
#pragma once

#include "matrices/csr.h"
#include "runtime/progress.h"

// Some milliseconds' worth, even where each visit to an entry misses the cache.
enum { VISITS_BETWEEN_REPORTS = 1 << 16 };

typedef struct {
    Error *error;
    Progress *progress; // may be NULL
    const char *step;
    int pass, passes; // the step's loops, which count alike in its share done
    int64_t unreported;
} Watch;

static inline bool watch_ok(const Watch *watch) {
    return watch->error->status == STATUS_OK;
}

static inline void watch_begin(Watch *watch, const char *step, int passes) {
    watch->step = step;
    watch->pass = 0;
    watch->passes = passes;
    progress_goes_on(watch->progress, step, 0, watch->error);
}

// A loop's condition: it has made so many more visits, and has `done` of its `total` behind it.
static inline bool watch_goes_on(Watch *watch, int64_t visits, int64_t done, int64_t total) {
    watch->unreported += visits;
    if (watch->unreported < VISITS_BETWEEN_REPORTS)
        return watch_ok(watch);
    watch->unreported = 0;
    const double share = (watch->pass + (double)done / (double)max64(total, 1)) / watch->passes;
    return progress_goes_on(watch->progress, watch->step, share, watch->error);
}

// The whole condition of a pass through rows 0 to `rows`, whose entries begin at `row_start` if they have
// any.
static inline bool watch_rows(Watch *watch, const int64_t *row_start, int32_t rows, int32_t row) {
    if (row < rows)
        return watch_goes_on(watch, 1 + (row_start ? row_start[row + 1] - row_start[row] : 0), row, rows);
    watch->pass++;
    return false;
}

static inline bool watch_matrix(Watch *watch, const Csr *a, int32_t row) {
    return watch_rows(watch, a->row_start, a->rows, row);
}
