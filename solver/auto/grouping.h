// How many columns advance together.
#pragma once

#include "solver/auto/context.h"

typedef struct {
    Plan plan;
    int64_t columns;
    int node_size;
    double matrix_bytes; // that one column's product reads
    int most_width_bits;
    int64_t asked_width; // the caller's; 0 chooses
    double room;         // bytes
} GroupRequest;

typedef struct {
    int width_bits; // 0 where the columns are better solved one by one
    int fewest;     // with fewer columns left than this, they are
    int64_t batch;  // iterations between two polls
} Grouping;

Grouping choose_grouping(const SolveContext *context, const GroupRequest *request);
