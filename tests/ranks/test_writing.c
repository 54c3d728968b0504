// Ranks must write the bytes that one process does.
#include <stdlib.h>

#include "matrices/generate.h"
#include "matrices/io/write.h"
#include "tests/ranks/file_trial.h"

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
        CHECK(dense_alloc(&whole, rows, COLUMNS, false, &error) &&
              dense_alloc(&own, share.count, COLUMNS, false, &error));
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
