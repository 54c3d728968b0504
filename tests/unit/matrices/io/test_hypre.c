#include "tests/unit/matrices/io/file_samples.h"

#include <unistd.h>

#define ROW_0 "0 0 4.5e+00\n0 2 -1.0e+00\n"
#define ROWS_1_AND_2 "1 1 1.25e+01\n2 2 7.0e+00\n2 0 2.5e-01\n"
#define CSR_PATTERN "3\n1\n3\n4\n6\n1\n3\n2\n3\n1\n"

TEST(read_hypre_files) {
    static const FileSample MATRICES[] = {
        {"0 2 0 2\n" ROW_0 ROWS_1_AND_2, NULL},
        {"1 3 1 3\n" GENERAL_ENTRIES, NULL},
        {CSR_PATTERN "4.5\n-1\n12.5\n7\n0.25\n", NULL},
        {0},
    };
    static const FileSample VECTORS[] = {
        {"0 2\n0 1.5\n1 -2\n2 30\n", NULL}, {"1 3\n1 1.5\n2 -2\n3 30\n", NULL}, {0}};
    expect_all_values(MATRICES, GENERAL_SAMPLE);
    expect_all_values(VECTORS, VECTOR_SAMPLE);
}

TEST(read_tables_that_only_begin_like_hypre) {
    expect_values(bytes_of("1 1\n1 5\n"), (Expected){2, 2, 2, .values = (double[]){1, 1, 1, 5}});
    expect_values(bytes_of("0 2 0 2\n1 1 5\n"),
                  (Expected){7, 7, 1, .values = (double[]){0, 2, 0, 2, 1, 1, 5}});
    expect_values(bytes_of("1\n1\n1\n1\n"), (Expected){0, 4, 1, .values = (double[]){1, 1, 1, 1}});
}

TEST(read_hypre_refusals) {
    static const FileSample MATRICES[] = {
        {"0 2 0 2\n" ROW_0, "truncated"},
        {"0 0 0 0\n" ROW_0, "if there are more ranks"},
        {"1 2 1 2\n" ROW_0 ROWS_1_AND_2, "an entry is in row 0"},
        {"0 2000000000 0 5\n" ROW_0, "nearly all rows"},
        {CSR_PATTERN "4.5\n", "hypre CSR matrix of 5 entries"},
        {0},
    };
    expect_all_refused(MATRICES, 0);
    expect_refusal(bytes_of("0 4\n0 1.5\n1 -2\n"), 5, "ends after 2 of 5");
    expect_refusal(bytes_of("0 1\n0 1.5\n1 -2\n"), 5, "if there are more ranks");
}

static void expect_ranks(const char *name, int64_t vector_rows, const double *values) {
    Error error = {0};
    Content content;
    CHECK_THAT(read_path(test_path(name), &(Reader){.vector_rows = vector_rows, .error = &error}, &content),
               "%s", error.message);
    CHECK(vector_rows || (dense_from_csr(&content.sparse, &content.dense, &error) &&
                          dense_transpose(&content.dense, &error)));
    CHECK(content.dense.rows == 3 && same_bits(content.dense.values, values, vector_rows ? 3 : 9));
    content_free(&content);
}

static void expect_ranks_refused(const char *name, int64_t vector_rows, const char *message) {
    Error error = {0};
    Content content;
    CHECK(!read_path(test_path(name), &(Reader){.vector_rows = vector_rows, .error = &error}, &content));
    CHECK_THAT(strstr(error.message, message), "%s", error.message);
}

TEST(read_hypre_ranks) {
    save_bytes(bytes_of("0 0 0 0\n" ROW_0), test_path("IJ.A.00000"));
    save_bytes(bytes_of("1 0 1 0\n"), test_path("IJ.A.00001"));
    save_bytes(bytes_of("1 2 1 2\n" ROWS_1_AND_2), test_path("IJ.A.00002"));
    save_bytes(gzipped(bytes_of("0 1\n0 1.5\n1 -2\n")), test_path("IJ.b.00000.gz"));
    save_bytes(gzipped(bytes_of("2 2\n2 30\n")), test_path("IJ.b.00001.gz"));
    expect_ranks("IJ.A.00000", 0, GENERAL_SAMPLE.values);
    expect_ranks("IJ.A", 0, GENERAL_SAMPLE.values);
    expect_ranks("IJ.b.00000.gz", 3, VECTOR_SAMPLE.values);
    expect_ranks_refused("IJ.A.00002", 0, "ends in .00000");
    expect_ranks_refused("IJ.A.00002", 3, "a hypre matrix where a vector belongs");
    save_bytes(bytes_of("2 2 2 2\n2 2 1\n"), test_path("IJ.A.00003"));
    expect_ranks_refused("IJ.A", 0, "IJ.A.00003: its rows and columns don't continue");
    CHECK(unlink(test_path("IJ.A.00001")) == 0);
    expect_ranks_refused("IJ.A", 0, "if there are more ranks");
}
