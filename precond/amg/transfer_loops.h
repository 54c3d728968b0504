// The rows of the prolongation, and its transpose.
#pragma once

#include <math.h>

#include "precond/amg/aggregate_sums.h"
#include "precond/amg/aggregation.h"
#include "runtime/loop.h"

// Over the row's sum of magnitudes. The textbook's 4/3 is for the true spectral radius, which that sum
// overstates.
#define PROLONGATION_DAMPING 1.55

typedef struct {
    Csr csr;
    double sign;
    const uint8_t *link;
    const int32_t *aggregate;
    int64_t *length;
    Csr prolongation;
} Prolonging;

// Sums a row of A by aggregate, and returns the sum of its magnitudes. Weak links are moved to the diagonal,
// which keeps the row's sum, so that the prolongation still reproduces constants.
LOOP_FUNCTION double sum_filtered_row(const Prolonging a, int64_t row, AggregateSums *sums) {
    double diagonal = 0;
    double magnitudes = 0;
    for (int64_t k = a.csr.row_start[row]; k < a.csr.row_start[row + 1]; k++) {
        const int32_t aggregate = a.aggregate[a.csr.column[k]];
        const double value = a.csr.value[k];
        if (aggregate == NO_AGGREGATE || (a.link[k] != LINK_WEAK && add_to_aggregate(sums, aggregate, value)))
            magnitudes += fabs(value);
        else
            diagonal += value;
    }
    add_to_aggregate(sums, a.aggregate[row], diagonal);
    return magnitudes + fabs(diagonal);
}

// Row of (I - damping D^-1 A) T, but for the 1 from T. Returns the factor that the sums still lack.
LOOP_FUNCTION double sum_prolongation_row(const Prolonging a, int64_t row, AggregateSums *sums) {
    sums->count = 0;
    if (a.aggregate[row] == NO_AGGREGATE)
        return 0;
    add_to_aggregate(sums, a.aggregate[row], 0);
    const double magnitudes = a.link ? sum_filtered_row(a, row, sums) : 0;
    return magnitudes > 0 ? -a.sign * PROLONGATION_DAMPING / magnitudes : 0;
}

LOOP(amg_measure_prolongation, Prolonging) {
    AggregateSums sums;
    sum_prolongation_row(a, i, &sums);
    a.length[i] = sums.count;
}

LOOP(amg_fill_prolongation, Prolonging) {
    AggregateSums sums;
    const double factor = sum_prolongation_row(a, i, &sums);
    const int64_t start = a.prolongation.row_start[i];
    for (int k = 0; k < sums.count; k++) {
        a.prolongation.column[start + k] = sums.aggregate[k];
        a.prolongation.value[start + k] = (sums.aggregate[k] == a.aggregate[i]) + factor * sums.sum[k];
    }
}

typedef struct {
    Csr from, to;
    uint64_t *place; // an entry's row in `from`, above its column
} Transposing;

LOOP(amg_list_places, Transposing) {
    for (int64_t k = a.from.row_start[i]; k < a.from.row_start[i + 1]; k++)
        a.place[k] = (uint64_t)i << 32 | (uint32_t)a.from.column[k];
}

// The places are now in the order of their columns, none of which is empty.
LOOP(amg_fill_transpose, Transposing) {
    const int32_t row = (int32_t)(a.place[i] >> 32);
    const uint32_t column = (uint32_t)a.place[i];
    a.to.column[i] = row;
    a.to.value[i] = entry_at(&a.from, row, column);
    if (i == 0 || (uint32_t)a.place[i - 1] != column)
        a.to.row_start[column] = i;
    if (i == 0)
        a.to.row_start[a.to.rows] = a.to.nnz;
}

typedef struct {
    Csr restriction;
    const double *fine;
    double *coarse;
} MassRestriction;

LOOP(amg_restrict_mass, MassRestriction) {
    double sum = 0;
    for (int64_t k = a.restriction.row_start[i]; k < a.restriction.row_start[i + 1]; k++)
        sum += fabs(a.restriction.value[k]) * a.fine[a.restriction.column[k]];
    a.coarse[i] = sum;
}
