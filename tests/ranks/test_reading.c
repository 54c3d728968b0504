// Ranks must read what one process does, to the bit and to the word.
#include <stdlib.h>

#include "matrices/generate.h"
#include "matrices/io/ranks/read.h"
#include "tests/ranks/file_trial.h"

// In parts, with wide indices, and streamed in small batches.
static bool check_file(Bytes file, int64_t vector_rows) {
    const char *path = save_for_all(file, "sample");
    const bool accepted = check_read(path, (Reader){.vector_rows = vector_rows});
    check_read(path, (Reader){.vector_rows = vector_rows, .chunk_bytes = 64, .wide_indices = true});
    Bytes packed = bytes_of("");
    add_bytes(&packed, file.data, file.size);
    packed = gzipped(packed);
    check_read(save_for_all(packed, "sample.gz"), (Reader){.vector_rows = vector_rows, .chunk_bytes = 16});
    free(packed.data);
    return accepted;
}

static void check_sample(Bytes file, int64_t vector_rows) {
    if (file.size < 1 << 20)
        check_file(file, vector_rows);
}

__attribute__((constructor)) static void borrow_samples(void) {
    also_check_sample = check_sample;
}

enum { SIDE = 67, ENTRIES = 700 };
typedef enum { GENERAL, LOWER, UPPER, BOTH, SKEW_BOTH, TRIANGLE_KINDS } Triangles;

// Shuffled, with duplicates whose sum depends on their order, comments, and every kind of line end.
static Bytes messy_file(Triangles triangles, uint64_t *state) {
    static const char *const ENDS[] = {"\n", "\r\n", "\r", "\n\n", "\n% remark\n", "\n", "\n"};
    const bool skew = triangles == SKEW_BOTH;
    Bytes file = bytes_of("");
    add_text(&file, "%%%%MatrixMarket matrix coordinate real %s\n%d %d %d\n",
             triangles == GENERAL ? "general"
             : skew               ? "skew-symmetric"
                                  : "symmetric",
             SIDE, SIDE, ENTRIES);
    for (int k = 0; k < ENTRIES; k++) {
        int i = 1 + (int)(test_random(state) % SIDE), j = 1 + (int)(test_random(state) % SIDE);
        j = skew && i == j ? i % SIDE + 1 : j;
        const bool swap = (triangles == LOWER && i < j) || (triangles == UPPER && i > j);
        const double value = ldexp(test_uniform(state), (int)(test_random(state) % 40));
        add_text(&file, "%d %d %.17g%s", swap ? j : i, swap ? i : j, value, ENDS[test_random(state) % 7]);
    }
    return file;
}

TEST(ranks_read_messy_files_as_one_process_does) {
    uint64_t state = 1;
    for (Triangles triangles = 0; triangles < TRIANGLE_KINDS; triangles++) {
        Bytes file = messy_file(triangles, &state);
        CHECK(check_file(file, 0) == (triangles < BOTH)); // whose pairs disagree
        free(file.data);
    }
}

TEST(ranks_merge_both_triangles) {
    for (int sign = -1; sign <= 1; sign += 2) {
        Bytes file = bytes_of("");
        add_text(&file, "%%%%MatrixMarket matrix coordinate real %ssymmetric\n%d %d %d\n",
                 sign < 0 ? "skew-" : "", SIDE, SIDE, 4 * (SIDE - 30));
        for (int i = 1; i <= SIDE - 30; i++)
            add_text(&file, "%d %d %.17g\n%d %d %d\n%d %d 2\n%d %d 3\n", i, i + 30, nextafter(sign * i, 0),
                     i + 30, i, i, i, i + 1, i + 20, i);
        CHECK(check_file(file, 0));
        free(file.data);
    }
}

TEST(ranks_name_the_first_fault_and_its_line) {
    uint64_t state = 2;
    for (int trial = 0; trial < 24; trial++) {
        Bytes file = messy_file((Triangles)(trial % 3), &state);
        for (int damage = trial % 4; damage > 0; damage--)
            file.data[test_random(&state) % file.size] = "x,\n%9 "[test_random(&state) % 6];
        if (trial % 4 == 0)
            file.size -= test_random(&state) % (trial % 8 ? 20 : file.size);
        check_file(file, 0);
        free(file.data);
    }
}

TEST(ranks_read_columns_and_tables) {
    enum { NODES = 50, ROWS = 3 * NODES };
    Bytes file = bytes_of(BANNER("array real general") "50 3\n");
    for (int k = 0; k < ROWS; k++)
        add_text(&file, "%d.5\n", k);
    CHECK(check_file(file, NODES) && check_file(file, 0) && !check_file(file, ROWS));
    const char *path = save_for_all(file, "coordinates");
    CHECK(check_read(path, (Reader){.vector_rows = ROWS, .any_length = true}));
    const Share rows = share_of(ROWS, 3, UNEVEN_SHARES);
    Content own;
    CHECK(read_vectors_on_ranks(
        world(), path, &(Reader){.vector_rows = rows.count, .error = &(Error){0}, .any_length = true}, &own));
    CHECK(3 * own.dense.rows == rows.count);
    content_free(&own);
    free(file.data);
    CHECK(check_read("ones", (Reader){.vector_rows = ROWS}) &&
          check_read("random", (Reader){.vector_rows = ROWS}));
}

TEST(a_file_that_only_rank_0_has_is_streamed) {
    const char *path = test_path("own.mtx");
    save_bytes(bytes_of(world()->rank == 0 ? GENERAL_FILE : VECTOR_FILE), path);
    CsrPart part;
    Content own;
    CHECK(read_matrix_on_ranks(world(), path, &(Reader){.error = &(Error){0}}, &part, &own) && part.nnz == 5);
    part_free(&part);
}

TEST(ranks_generate_their_own_rows) {
    for (int kind = 0; generator_name(kind); kind++) {
        for (int size = 1; size <= 10; size += 9) {
            char path[64];
            (void)snprintf(path, sizeof path, "gen:%s:%d", generator_name(kind), size);
            CHECK(check_read(path, (Reader){0}));
        }
    }
    CHECK(!check_read("gen:nothing:3", (Reader){0}));
}

TEST(shares_are_even_and_cut_no_node) {
    for (int64_t rows = 1; rows < 3000; rows++) {
        for (int ranks = 2; ranks <= 7; ranks++) {
            CHECK(first_row_of_rank(rows, 0, ranks) == 0 &&
                  (rows == 1 || first_row_of_rank(rows, 1, ranks) < rows));
            for (int r = 1; r <= ranks; r++) {
                const int64_t first = first_row_of_rank(rows, r, ranks),
                              own = first - first_row_of_rank(rows, r - 1, ranks);
                CHECK(own >= 0 && own <= rows / ranks + 24 + rows / ranks / 8);
                CHECK(r == ranks || rows < 12 * (int64_t)ranks || first % 12 == 0);
                for (int node = 2; node <= 6 && rows > 12; node++)
                    CHECK(node == 5 || rows % node || first % node == 0);
            }
        }
    }
}
