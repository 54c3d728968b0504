#include <stdlib.h>
#include <string.h>

#include "mpi/cgsolve_mpi.h"
#include "tests/ranks/world.h"

TEST(collectives_give_what_each_rank_sent) {
    Ranks *ranks = world();
    const int count = ranks->count, rank = ranks->rank;
    Error error = {0};
    CHECK(ranks_sum(ranks, &error, (INT64_C(1) << 40) + rank) ==
          ((int64_t)count << 40) + count * (count - 1) / 2);
    CHECK(ranks_least(ranks, &error, 5 - rank) == 6 - count &&
          ranks_largest(ranks, &error, rank) == count - 1);
    for (int root = 0; root < count; root++) {
        int value = rank;
        CHECK(ranks_broadcast(ranks, &error, root, &value, sizeof value) && value == root);
    }
    int64_t start[65] = {0};
    int items[64 * 3];
    CHECK(count <= 64);
    for (int to = 0; to < count; to++) {
        start[to + 1] = start[to] + (rank + to) % 3;
        for (int64_t k = start[to]; k < start[to + 1]; k++)
            items[k] = 100 * rank + to;
    }
    Parcels in;
    CHECK(ranks_exchange(ranks, &error, (Parcels){start, items}, sizeof *items, &in));
    for (int from = 0; from < count; from++) {
        CHECK(in.start[from + 1] - in.start[from] == (rank + from) % 3);
        for (int64_t k = in.start[from]; k < in.start[from + 1]; k++)
            CHECK(((int *)in.items)[k] == 100 * from + rank && rank_holding(in.start, count, k) == from);
    }
    parcels_free(&in);
}

TEST(a_failed_rank_may_skip_collectives) {
    Ranks *ranks = world();
    for (int culprit = 0; culprit < ranks->count; culprit++) {
        Error error = {0};
        Parcels all = {0};
        if (ranks->rank == culprit) {
            fail(&error, STATUS_NO_MEMORY, "no room");
        } else {
            ranks_sum(ranks, &error, 1);
            CHECK(!ranks_gather(ranks, &error, &culprit, 1, sizeof culprit, &all) && !all.items);
        }
        char expected[64];
        (void)snprintf(expected, sizeof expected, "no room (on rank %d)", culprit);
        CHECK(!ranks_agree(ranks, &error) && error.status == STATUS_NO_MEMORY);
        CHECK_THAT(strcmp(error.message, expected) == 0, "%s", error.message);
    }
    CHECK(ranks_sum(ranks, &(Error){0}, 1) == ranks->count);
}

TEST(a_failure_alarms_ranks_that_are_busy) {
    Ranks *ranks = world();
    Error error = {0};
    if (ranks->rank == ranks->count - 1)
        fail(&error, STATUS_BAD_INPUT, "bad");
    while (error.status == STATUS_OK)
        if (ranks_alarmed(ranks))
            fail(&error, STATUS_CANCELLED, "alarmed");
    CHECK(!ranks_agree(ranks, &error) && error.status == STATUS_BAD_INPUT && !ranks_alarmed(ranks));
}

TEST(a_failure_while_steady_breaks_the_ranks_without_a_hang) {
    Ranks *ranks;
    CHECK(cgsolve_mpi_ranks_create(MPI_COMM_WORLD, &ranks, NULL) == CGSOLVE_OK);
    Error error = {0};
    ranks_set_steady(ranks, &error, true);
    if (ranks->rank == 1)
        fail(&error, STATUS_DEVICE, "lost");
    ranks_reduce(ranks, &error, ranks->staged_sums, 2, ITEM_DOUBLE, REDUCE_SUM);
    ranks_set_steady(ranks, &error, false);
    CHECK(!ranks_agree(ranks, &error) && strcmp(error.message, "lost (on rank 1)") == 0);
    error = (Error){0};
    CHECK(!ranks_agree(ranks, &error) && strstr(error.message, "lost touch"));
    cgsolve_ranks_destroy(ranks);
}
