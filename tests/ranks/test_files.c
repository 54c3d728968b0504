// Ranks must read and write what one process does, to the bit and to the word.
#include <dirent.h>
#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

#include "matrices/generate.h"
#include "matrices/io/ranks/own_rows.h"
#include "matrices/io/ranks/read.h"
#include "matrices/io/write.h"
#include "solver/cgsolve.h"
#include "tests/allocations/ledger.h"
#include "tests/ranks/world.h"
#include "tests/unit/matrices/io/file_samples.h"

static void wait_for_all(void) {
    CHECK(ranks_agree(world(), &(Error){0}));
}

// In rank 0's folder. Valid until the next call.
static const char *common_path(const char *name) {
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", test_path(name));
    CHECK(ranks_broadcast(world(), &(Error){0}, 0, path, sizeof path));
    return path;
}

static const char *save_for_all(Bytes file, const char *name) {
    const char *path = common_path(name);
    if (world()->rank == 0) {
        FILE *stream = fopen(path, "wb");
        CHECK(stream && fwrite(file.data, 1, file.size, stream) == file.size && fclose(stream) == 0);
    }
    wait_for_all();
    return path;
}

// Rank 1 has none.
static int64_t uneven_rows(int64_t rows) {
    return share_of((int32_t)rows, 1, UNEVEN_SHARES).count;
}

static int64_t first_of_own(int64_t own, int64_t all) {
    int64_t *offsets = ranks_offsets(world(), &(Error){0}, own);
    CHECK(offsets && offsets[world()->count] == all);
    const int64_t first = offsets[world()->rank];
    free(offsets);
    return first;
}

static void check_rows(const CsrPart *part, const Csr *whole) {
    CHECK(part->rows == whole->rows && part->columns == whole->columns && part->nnz == whole->nnz);
    CHECK(part->first_row == first_of_own(part->own.rows, whole->rows));
    Csr expected = rows_of(whole, (Share){(int32_t)part->first_row, part->own.rows});
    CHECK(same_csr(&part->own, &expected));
    csr_free(&expected);
}

static void check_vectors(const Dense *own, const Dense *whole) {
    CHECK(own->columns == whole->columns && !own->values == !whole->values);
    const int64_t first = first_of_own(own->rows, whole->rows);
    for (int64_t j = 0; j < whole->columns; j++)
        CHECK(same_bits(own->values + j * own->rows, whole->values + j * whole->rows + first, own->rows));
}

// But for the limit on the size, which is higher on ranks. Returns whether the file was accepted.
static bool check_read(const char *path, Reader settings) {
    Error alone = {0}, together = {0};
    Warnings warned_alone = {0}, warned = {0};
    Content whole, own;
    CsrPart part = {0};
    Reader reader = settings;
    reader.threads = 1;
    reader.error = &alone;
    reader.warnings = &warned_alone;
    const bool accepted = read_path(path, &reader, &whole);
    reader.error = &together;
    reader.warnings = &warned;
    reader.vector_rows = uneven_rows(settings.vector_rows);
    if (settings.vector_rows)
        read_vectors_on_ranks(world(), path, &reader, &own);
    else
        read_matrix_on_ranks(world(), path, &reader, &part, &own);
    CHECK_THAT(alone.status == together.status && (strcmp(alone.message, together.message) == 0 ||
                                                   strstr(alone.message, "limit of 2147483646 rows")),
               "alone: '%s', together: '%s'", alone.message, together.message);
    if (!accepted)
        return false;
    CHECK(strcmp(own.format, whole.format) == 0 && own.ambiguous == whole.ambiguous);
    CHECK(memcmp(&warned, &warned_alone, sizeof warned) == 0);
    if (!settings.vector_rows)
        check_rows(&part, &whole.sparse);
    check_vectors(&own.dense, &whole.dense);
    check_vectors(&own.rhs, &whole.rhs);
    CHECK(!settings.vector_rows || settings.any_length || own.dense.rows == reader.vector_rows);
    part_free(&part);
    content_free(&own);
    content_free(&whole);
    return true;
}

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

// No test can hold 2^31 rows, so each stage gets a few rows of a system that has more.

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

static void check_same_files(const char *path, const char *own_copy) {
    Bytes together = bytes_of_file(path), alone = bytes_of_file(own_copy);
    CHECK_THAT(together.size == alone.size && memcmp(together.data, alone.data, alone.size) == 0,
               "%s differs", path);
    free(together.data);
    free(alone.data);
}

TEST(ranks_write_the_bytes_of_one_process) {
    enum { COLUMNS = 3 };
    static const char *const NAMES[] = {"x.mtx", "x.npy", "x.csv", "x.mtx.gz", "x.txt.gz"};
    Error error = {0};
    for (int32_t rows = 1; rows < 20000; rows += 17000) {
        const Share share = share_of(rows, 1, UNEVEN_SHARES);
        Dense whole, own;
        CHECK(dense_alloc(&whole, rows, COLUMNS, &error) && dense_alloc(&own, share.count, COLUMNS, &error));
        generate_random_vector(whole.values, whole.rows * COLUMNS, 1);
        for (int64_t j = 0; j < COLUMNS; j++)
            generate_random_rows(own.values + j * share.count, j * rows + share.first, share.count, 1);
        for (size_t k = 0; k < sizeof NAMES / sizeof *NAMES; k++) {
            char name[32];
            (void)snprintf(name, sizeof name, "alone-%s", NAMES[k]);
            const char *path = common_path(NAMES[k]), *alone = test_path(name);
            CHECK(write_vectors(alone, whole.values, rows, COLUMNS, &(Writer){1, .error = &error}));
            CHECK_THAT(
                write_vectors(path, own.values, share.count, COLUMNS, &(Writer){2, .error = &error, world()}),
                "%s", error.message);
            check_same_files(path, alone);
        }
        dense_free(&whole);
        dense_free(&own);
    }
}

static int cancel_on_last_rank(int64_t done, int64_t total, void *data) {
    (void)done, (void)total, (void)data;
    return world()->rank == world()->count - 1;
}

static bool has_temporary_file(void) {
    DIR *folder = opendir(test_path("."));
    CHECK(folder);
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        found |= strstr(entry->d_name, ".tmp") != NULL;
    closedir(folder);
    return found;
}

TEST(one_rank_cancels_a_read_or_a_write) {
    Bytes old = bytes_of(GENERAL_FILE);
    for (int packed = 0; packed < 2; packed++) {
        Error error = {0};
        const char *path = save_for_all(old, packed ? "kept.mtx.gz" : "kept.mtx");
        CHECK(!write_vectors(path, (double[]){1}, 1, 1,
                             &(Writer){1, cancel_on_last_rank, NULL, &error, world()}));
        CHECK_THAT(strstr(error.message, "cancelled, and nothing was changed"), "%s", error.message);
        CHECK(check_read(path, (Reader){0}) && !has_temporary_file());
        CsrPart part;
        Content own;
        error = (Error){0};
        CHECK(!read_matrix_on_ranks(
            world(), path, &(Reader){.progress = cancel_on_last_rank, .error = &error}, &part, &own));
        CHECK_THAT(strstr(error.message, "reading was cancelled"), "%s", error.message);
    }
    free(old.data);
}

// Through the public calls. Returns the status of the first that failed.
static cgsolve_status read_inspect_and_write(const char *path, cgsolve_ranks *ranks, const char *output,
                                             cgsolve_matrix_info *info, cgsolve_error *error) {
    const cgsolve_read_options reading = {.size = sizeof reading, .threads = 1, .ranks = ranks};
    const cgsolve_write_options writing = {.size = sizeof writing, .threads = 1, .ranks = ranks};
    cgsolve_matrix *matrix = NULL;
    cgsolve_vectors *b = NULL;
    cgsolve_sparse a = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_status status = cgsolve_matrix_read(path, &reading, &matrix, error);
    cgsolve_matrix_view(matrix, &a);
    status = status ? status : cgsolve_matrix_inspect(matrix, 1, info, error);
    status = status ? status : cgsolve_vectors_read("random", a.rows, &reading, &b, error);
    status = status
                 ? status
                 : cgsolve_vectors_write_with(output, cgsolve_vectors_values(b), a.rows, 1, &writing, error);
    cgsolve_vectors_destroy(b);
    status = status ? status : cgsolve_vectors_read(output, a.rows, &reading, &b, error);
    if (!status)
        cgsolve_vectors_destroy(b);
    status = status ? status : cgsolve_matrix_write_with(matrix, output, &writing, error);
    cgsolve_matrix_destroy(matrix);
    return status;
}

static void fail_each_allocation(const char *path, const char *output, int culprit) {
    const int live = ledger_live_blocks();
    cgsolve_matrix_info info = CGSOLVE_INIT(cgsolve_matrix_info);
    for (int64_t skipped = 0, struck = 1; struck; skipped++) {
        cgsolve_error error;
        if (world()->rank == culprit)
            ledger_plan_failure(ON_HOST, skipped);
        const cgsolve_status status = read_inspect_and_write(path, world(), output, &info, &error);
        struck = ranks_any(world(), &(Error){0}, ledger_end_plan() && world()->rank == culprit);
        CHECK_THAT(status == CGSOLVE_OK || (struck && status == CGSOLVE_NO_MEMORY),
                   "allocation %" PRId64 ": %s", skipped, error.message);
        CHECK_THAT(ledger_live_blocks() == live, "allocation %" PRId64 " leaks", skipped);
    }
    CHECK(!has_temporary_file());
}

static Bytes petsc_file(void) {
    static const uint32_t WORDS[] = {1211216, 2, 2,          2, 1,          1,
                                     0,       1, 0x40000000, 0, 0x40080000, 0, // diag(2, 3)
                                     1211214, 2, 0x40000000, 0, 0x40080000, 0};
    Bytes file = bytes_of("");
    for (size_t k = 0; k < sizeof WORDS / sizeof *WORDS; k++)
        add_bytes(&file, &(uint32_t){htobe32(WORDS[k])}, sizeof(uint32_t));
    return file;
}

TEST(each_failed_allocation_in_a_file_reaches_all_ranks) {
    Bytes files[] = {bytes_of(SYMMETRIC_FILE),
                     gzipped(bytes_of(BANNER("coordinate real symmetric") "2 2 3\n1 2 1\n2 1 1\n2 2 5\n")),
                     bytes_of(GENERAL_ENTRIES), petsc_file()};
    for (size_t k = 0; k < sizeof files / sizeof *files; k++) {
        char output[PATH_MAX];
        (void)snprintf(output, sizeof output, "%s", common_path(k % 2 ? "out.mtx.gz" : "out.mtx"));
        const char *path = save_for_all(files[k], "input");
        fail_each_allocation(path, output, 0);
        fail_each_allocation(path, output, 1);
        free(files[k].data);
    }
}

TEST(ranks_inspect_and_write_a_matrix_as_one_process_does) {
    cgsolve_matrix_info alone = CGSOLVE_INIT(cgsolve_matrix_info), together = alone;
    const char *output = common_path("together.mtx");
    CHECK(!read_inspect_and_write("gen:powerlaw:8", NULL, test_path("alone.mtx"), &alone, NULL));
    CHECK(!read_inspect_and_write("gen:powerlaw:8", world(), output, &together, NULL));
    CHECK(fabs(together.frobenius_norm / alone.frobenius_norm - 1) < 1e-14);
    together.frobenius_norm = alone.frobenius_norm;
    CHECK(memcmp((const void *)&alone, (const void *)&together, sizeof alone) == 0);
    check_same_files(output, test_path("alone.mtx"));
}
