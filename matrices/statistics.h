// Figures that describe a host matrix to a person.
#pragma once

#include "matrices/inspect.h"
#include "matrices/part.h"
#include "runtime/ranks/ranks.h"

typedef struct {
    int64_t shortest_row, median_row; // in stored entries; the lower median
    int64_t reach_below, reach_above; // how far nonzero values lie from the diagonal
    double frobenius_norm;
} CsrStatistics;

// The result is the same for any thread count. Collective, where there are ranks.
CsrStatistics csr_statistics(const CsrPart *a, const CsrFacts *facts, int threads, Ranks *ranks,
                             Error *error);
