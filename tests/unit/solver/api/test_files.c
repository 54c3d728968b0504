// The public calls for files.
#include "tests/unit/matrices/io/file_samples.h"

#include "solver/cgsolve.h"

#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static cgsolve_matrix *matrix_of(const char *text) {
    cgsolve_matrix *matrix;
    cgsolve_error error;
    save_bytes(bytes_of(text), test_path("public.mtx"));
    CHECK_THAT(cgsolve_matrix_read(test_path("public.mtx"), NULL, &matrix, &error) == CGSOLVE_OK, "%s",
               error.message);
    return matrix;
}

static cgsolve_matrix_info info_of(const char *text) {
    cgsolve_matrix *matrix = matrix_of(text);
    cgsolve_matrix_info info = CGSOLVE_INIT(cgsolve_matrix_info);
    CHECK(cgsolve_matrix_inspect(matrix, 1, &info, NULL) == CGSOLVE_OK);
    cgsolve_matrix_destroy(matrix);
    return info;
}

TEST(files_give_the_matrix_its_rhs_and_warnings) {
    cgsolve_matrix *matrix =
        matrix_of(BANNER("coordinate real general") "%%AMGX rhs\n3 3 5\n" GENERAL_ENTRIES "1.5 -2 30");
    cgsolve_sparse view = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_matrix_view(matrix, &view);
    CHECK(view.rows == 3 && view.nnz == 5 && view.row_type == CGSOLVE_INT64 &&
          ((const int64_t *)view.row)[2] == 3);
    CHECK(((const int32_t *)view.column)[1] == 2 && ((const double *)view.values)[1] == -1);
    const cgsolve_vectors *rhs = cgsolve_matrix_rhs(matrix);
    CHECK(cgsolve_vectors_columns(rhs) == 1 &&
          same_bits(cgsolve_vectors_values(rhs), VECTOR_SAMPLE.values, 3));
    CHECK(strcmp(cgsolve_matrix_format(matrix), "Matrix Market coordinate real general, AMGX") == 0);
    CHECK(strstr(cgsolve_matrix_warning(matrix, 0), "no line end") && !cgsolve_matrix_warning(matrix, 1));
    cgsolve_matrix_destroy(matrix);
}

TEST(files_describe_a_matrix) {
    cgsolve_matrix_info info = info_of(SYMMETRIC_FILE);
    CHECK(info.symmetric && !info.one_triangle && info.bandwidth == 1 && info.positive_diagonals == 3);
    CHECK(info.shortest_row == 2 && info.median_row == 2 && info.longest_row == 3);
    CHECK(info.frobenius_norm == sqrt(227.625) && info.largest_magnitude == 12.5);
    CHECK(info_of(LOWER_ENTRIES "1 3 0\n").one_triangle && !info_of("1 1 1\n2 2 2\n").one_triangle);
    CHECK(fabs(info_of("1 1 3e300\n2 2 4e300\n").frobenius_norm / 5e300 - 1) < 1e-15);
    CHECK(fabs(info_of("1 1 3e-300\n2 2 4e-300\n").frobenius_norm / 5e-300 - 1) < 1e-15);
}

TEST(files_make_ones_and_random) {
    enum { ROWS = 10000 };
    cgsolve_vectors *ones, *random;
    CHECK(cgsolve_vectors_read("ones", ROWS, NULL, &ones, NULL) == CGSOLVE_OK);
    CHECK(cgsolve_vectors_read("random", ROWS, NULL, &random, NULL) == CGSOLVE_OK);
    double sum = 0;
    for (int i = 0; i < ROWS; i++) {
        double value = cgsolve_vectors_values(random)[i];
        CHECK(cgsolve_vectors_values(ones)[i] == 1 && value >= 0 && value < 1);
        sum += value;
    }
    CHECK(fabs(sum / ROWS - 0.5) < 0.01);
    cgsolve_vectors_destroy(ones);
    cgsolve_vectors_destroy(random);
}

static void print_text(FILE *stream, const void *text) {
    (void)fputs(text, stream);
}

TEST(files_hold_what_was_printed) {
    Bytes text = bytes_of("");
    uint64_t state = 1;
    for (int lines = 0; lines <= 20000; lines += 20000) {
        for (int i = 0; i < lines; i++)
            add_text(&text, "%.17g\n", test_uniform(&state));
        for (int packed = 0; packed < 2; packed++) {
            const char *path = test_path(packed ? "printed.gz" : "printed");
            CHECK(cgsolve_file_write(path, print_text, lines ? text.data : "", NULL) == CGSOLVE_OK);
            char *back = malloc(text.size + 1);
            gzFile file = gzopen(path, "rb");
            CHECK(file && gzdirect(file) == !packed);
            CHECK(gzfread(back, 1, text.size + 1, file) == text.size && gzclose(file) == Z_OK);
            CHECK(text.size == 0 || memcmp(back, text.data, text.size) == 0);
            free(back);
        }
    }
    CHECK(cgsolve_file_write("/dev/full", print_text, text.data, NULL) == CGSOLVE_OUTPUT_FAILED);
    free(text.data);
}

TEST(files_are_checked_without_a_trace) {
    char replaced[4096];
    glob_t leftovers;
    CHECK(symlink("checked", test_path("checked_link")) == 0 && mkfifo(test_path("unread_pipe"), 0600) == 0);
    CHECK(cgsolve_file_check(test_path("checked_link"), replaced, sizeof replaced, NULL) == CGSOLVE_OK);
    CHECK(strcmp(replaced, test_path("checked")) == 0 && access(replaced, F_OK) != 0);
    CHECK(glob(test_path(".cgsolve-*"), 0, NULL, &leftovers) == GLOB_NOMATCH);
    CHECK(cgsolve_file_check(test_path("unread_pipe"), replaced, sizeof replaced, NULL) == CGSOLVE_OK &&
          !replaced[0]);
    CHECK(cgsolve_file_check(test_path("."), NULL, 0, NULL) == CGSOLVE_OUTPUT_FAILED);
    CHECK(cgsolve_file_check(test_path("absent/x"), NULL, 0, NULL) == CGSOLVE_OUTPUT_FAILED);
}

TEST(files_refuse_bad_arguments) {
    cgsolve_matrix *matrix;
    cgsolve_vectors *vectors;
    CHECK(cgsolve_matrix_read(NULL, NULL, &matrix, NULL) == CGSOLVE_BAD_ARGUMENT && !matrix);
    CHECK(cgsolve_matrix_read("gen:box3d:2", NULL, NULL, NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_matrix_read("gen:box3d:2", &(cgsolve_read_options){0}, &matrix, NULL) ==
          CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_vectors_read("ones", 0, NULL, &vectors, NULL) == CGSOLVE_BAD_ARGUMENT && !vectors);
    CHECK(cgsolve_vectors_write(test_path("x"), NULL, 1, 1, 1, NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_vectors_write(test_path("x"), &(double){1}, 1, 1, -1, NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_file_write(NULL, print_text, "", NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_file_write(test_path("x"), NULL, "", NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_file_check(NULL, NULL, 0, NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_file_check(test_path("x"), NULL, 1, NULL) == CGSOLVE_BAD_ARGUMENT);
    CHECK(cgsolve_matrix_write(NULL, test_path("x"), 1, NULL) == CGSOLVE_BAD_ARGUMENT);
}

TEST(a_suggestion_refuses_a_bad_device) {
    cgsolve_matrix *matrix = matrix_of(BANNER("coordinate real general") "1 1 1\n1 1 2\n");
    const cgsolve_device_info target = {.size = sizeof target, .threads = -1};
    cgsolve_suggestion suggestion = CGSOLVE_INIT(cgsolve_suggestion);
    cgsolve_error error;
    CHECK(cgsolve_matrix_suggest(matrix, &target, &suggestion, &error) == CGSOLVE_BAD_ARGUMENT);
    CHECK_THAT(strstr(error.message, "the device's threads is -1"), "%s", error.message);
    cgsolve_matrix_destroy(matrix);
}
