// No test can hold 2^31 rows, so each stage gets a few rows of a system that has more.
#include <stdlib.h>

#include "matrices/generate.h"
#include "matrices/io/ranks/own_rows.h"
#include "matrices/io/ranks/read.h"
#include "matrices/io/write.h"
#include "tests/ranks/file_trial.h"

TEST(a_share_of_eight_billion_rows_is_generated) {
    enum { RANKS = 1 << 24, EDGE = 2000 };
    CsrPart a;
    CHECK(generate_named_rows("poisson3d:2000", RANKS - RANKS / 3, RANKS, 1, &a, &(Error){0}));
    CHECK(a.rows == INT64_C(8000000000) && a.first_row > UINT32_MAX && a.own.rows > 100);
    const int64_t start = a.own.row_start[50], row = a.first_row + 50;
    static const int64_t STEPS[] = {-(int64_t)EDGE * EDGE, -EDGE, -1, 0, 1, EDGE, (int64_t)EDGE * EDGE};
    for (int k = 0; k < 7; k++)
        CHECK(a.wide_column[start + k] == row + STEPS[k] && a.own.value[start + k] == (STEPS[k] ? -1 : 6));
    part_free(&a);
}

TEST(indices_beyond_32_bits_are_parsed_and_dealt) {
    Bytes file = bytes_of(
        BANNER("coordinate real general") "4000000000 4000000000 2\n4000000000 3999999999 1\n1 2 3\n");
    Error error = {0};
    CsrPart part;
    Content own;
    CHECK(
        !read_matrix_on_ranks(world(), save_for_all(file, "huge"), &(Reader){.error = &error}, &part, &own));
    CHECK_THAT(strstr(error.message, "4000000000 x 4000000000, but with only 2 entries"), "%s",
               error.message);
    free(file.data);
}

TEST(rows_and_columns_beyond_32_bits_are_assembled) {
    const int64_t base = INT64_C(5000000000);
    const int rank = world()->rank, ranks = world()->count;
    Error error = {0};
    Deal deal = {world(), &error, calloc((size_t)ranks + 1, sizeof(int64_t)), .wide = true};
    Triplets entries = {0};
    CHECK(deal.first_row && triplets_reserve_wide(&entries, 4, &error));
    for (int r = 0; r <= ranks; r++)
        deal.first_row[r] = base + r;
    const int64_t columns[] = {2 * base, base + (rank + 1 < ranks ? rank + 1 : 0), 7, 2 * base};
    for (; entries.count < 4; entries.count++) {
        entries.wide[entries.count] = (WidePosition){columns[1], columns[entries.count]};
        entries.value[entries.count] = (double)entries.count + 1;
    }
    CsrPart a;
    CHECK(deal_entries(&deal, &entries, NULL) &&
          assemble_dealt(&(Reader){.error = &error}, &deal, (FileShape){.rows = 3 * base, 3 * base}, false,
                         &a));
    CHECK(a.first_row == base + rank && a.own.nnz == 3 && same_bits(a.own.value, (double[]){3, 2, 5}, 3));
    CHECK(a.wide_column[0] == 7 && a.wide_column[1] == base + rank && a.wide_column[2] == 2 * base);
    const char *path = common_path("wide.mtx");
    CHECK(write_matrix_part(path, &a, &(Writer){1, .error = &error, world()}));
    Bytes file = bytes_of_file(path);
    CHECK(strstr(file.data, "\n5000000002 5000000002 2\n5000000002 10000000001 5\n"));
    free(file.data);
    part_free(&a);
    deal_free(&deal);
}
