#include "matrices/statistics.h"

#include "matrices/rows.h"
#include "matrices/search.h"
#include "matrices/team.h"

#include <math.h>

enum { GRAIN = 1 << 16, PARTS = 256 };

// Bisects on the length, which needs no memory.
static int64_t median_row(const CsrPart *part, int64_t low, int64_t high, int threads, Ranks *ranks,
                          Error *error) {
    const Csr *a = &part->own;
    while (low < high) {
        int64_t middle = low + (high - low) / 2, no_longer = 0;
#pragma omp parallel for num_threads(team_granted(threads, a->rows, GRAIN)) reduction(+ : no_longer)
        for (int32_t i = 0; i < a->rows; i++)
            no_longer += length_of_row(a, i) <= middle;
        if (2 * ranks_sum(ranks, error, no_longer) >= part->rows)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// `frobenius_norm` holds the sum of the scaled squares.
static CsrStatistics measure_rows(const CsrPart *part, int32_t first, int32_t end, double scale) {
    const Csr *a = &part->own;
    CsrStatistics found = {.shortest_row = INT64_MAX};
    for (int32_t i = first; i < end; i++) {
        found.shortest_row = min64(found.shortest_row, length_of_row(a, i));
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            const Complex value = csr_value(a, k);
            int64_t offset = value != 0 ? part_column(part, k) - part->first_row - i : 0;
            found.frobenius_norm += squared_magnitude(value * scale);
            found.reach_above = max64(found.reach_above, offset);
            found.reach_below = max64(found.reach_below, -offset);
        }
    }
    return found;
}

CsrStatistics csr_statistics(const CsrPart *a, const CsrFacts *facts, int threads, Ranks *ranks,
                             Error *error) {
    int exponent; // scaling by it keeps the squares in range
    frexp(facts->largest_magnitude, &exponent);
    double scale = ldexp(1, -(int)max64(-1000, min64(exponent, 1000)));
    CsrStatistics parts[PARTS], all = {.shortest_row = a->nnz};
#pragma omp parallel for num_threads(team_granted(threads, a->own.nnz, GRAIN)) schedule(dynamic)
    for (int part = 0; part < PARTS; part++)
        parts[part] = measure_rows(a, balanced_row(&a->own, part, PARTS),
                                   balanced_row(&a->own, part + 1, PARTS), scale);
    for (const CsrStatistics *part = parts; part < parts + PARTS; part++) {
        all.shortest_row = min64(all.shortest_row, part->shortest_row);
        all.reach_below = max64(all.reach_below, part->reach_below);
        all.reach_above = max64(all.reach_above, part->reach_above);
        all.frobenius_norm += part->frobenius_norm;
    }
    all.shortest_row = ranks_least(ranks, error, all.shortest_row);
    all.reach_below = ranks_most(ranks, error, all.reach_below);
    all.reach_above = ranks_most(ranks, error, all.reach_above);
    all.frobenius_norm = sqrt(ranks_total(ranks, error, all.frobenius_norm)) / scale;
    all.median_row = median_row(a, all.shortest_row, facts->longest_row, threads, ranks, error);
    return all;
}
