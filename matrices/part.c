#include "matrices/part.h"

#include "matrices/team.h"

#include <stdlib.h>

// The first is a multiple of 2, 3, 4 and 6 unknowns a node, and the second of 5, 7 and 8 too.
enum { USUAL_STEP = 12, LONGEST_STEP = 840, LEAST_LONG_STEPS = 16 };

void part_free(CsrPart *a) {
    csr_free(&a->own);
    free(a->wide_column);
    *a = (CsrPart){0};
}

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b > 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// A node's size divides the rows.
static int64_t step_between_ranks(int64_t rows, int ranks) {
    const int64_t usual = common_divisor(rows, USUAL_STEP);
    const int64_t longer = common_divisor(rows, LONGEST_STEP) / usual * USUAL_STEP;
    if (rows / ranks >= LEAST_LONG_STEPS * longer)
        return longer;
    if (rows / ranks >= USUAL_STEP)
        return USUAL_STEP;
    return usual < rows ? usual : rows % 2 == 0 ? rows / 2 : 1;
}

int64_t first_row_of_rank(int64_t rows, int rank, int ranks) {
    const int64_t step = max64(1, step_between_ranks(rows, ranks));
    return rank == ranks ? rows : step * share_start(rows / step, rank, ranks);
}

int64_t most_rows_on(int ranks) {
    const int64_t exact_in_products = INT64_C(1) << 40; // with a count of columns or of entries a row
    return ranks == 1 ? MAX_DIMENSION : min64(ranks * (MAX_DIMENSION - LONGEST_STEP), exact_in_products);
}
