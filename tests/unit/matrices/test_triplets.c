#include "tests/unit/matrices/io/file_samples.h"

#include <stdlib.h>

enum { SIZE = 300, COUNT = 200000 };

typedef enum { BY_ROW, BY_COLUMN, SHUFFLED, ONE_ROW, ORDERS } TripletOrder;

// Every third row and column stays empty, as do the first and the last.
static int32_t spread(int64_t position, int64_t positions) {
    int32_t index = (int32_t)(1 + position * (SIZE - 2) / positions);
    return index - (index % 3 == 0);
}

// Also adds the entries up in `sums`, in the same order, so that even the rounding must match.
static Triplets random_triplets(TripletOrder order, Mirror mirror, double *sums) {
    uint64_t state = order;
    Error error = {0};
    Triplets entries = {.count = COUNT};
    CHECK(triplets_reserve(&entries, COUNT, &error));
    for (int64_t k = 0; k < COUNT; k++) {
        int32_t rising = spread(k, COUNT), any = spread((int64_t)(test_random(&state) % COUNT), COUNT);
        int32_t i = order == BY_ROW ? rising : order == ONE_ROW ? 7 : any;
        int32_t j = order == BY_COLUMN ? rising : spread((int64_t)(test_random(&state) % COUNT), COUNT);
        entries.row[k] = mirror && i < j ? j : i;
        entries.column[k] = mirror && i < j ? i : j;
        entries.value[k] = test_uniform(&state);
        sums[entries.row[k] + entries.column[k] * SIZE] += entries.value[k];
        if (i != j)
            sums[entries.column[k] + entries.row[k] * SIZE] += mirror * entries.value[k];
    }
    return entries;
}

static void check_assembly(TripletOrder order, Mirror mirror, int threads) {
    Error error = {0};
    Dense sums = {SIZE, SIZE, calloc((size_t)SIZE * SIZE, sizeof(double)), false};
    CHECK(sums.values);
    Triplets entries = random_triplets(order, mirror, sums.values);
    Csr found, expected;
    CHECK(triplets_to_csr(&entries, SIZE, SIZE, mirror, threads, &found, &error));
    CHECK(dense_to_csr(&sums, &expected, &error));
    CHECK_THAT(same_csr(&found, &expected), "order %d, mirror %d, %d threads", order, mirror, threads);
    csr_free(&found);
    csr_free(&expected);
    dense_free(&sums);
}

TEST(triplets_sum_in_the_given_order_on_any_threads) {
    for (TripletOrder order = 0; order < ORDERS; order++)
        for (Mirror mirror = MIRROR_SKEW; mirror <= MIRROR_SYMMETRIC; mirror++)
            for (int threads = 1; threads <= 3; threads += 2)
                check_assembly(order, mirror, threads);
}
