#include "tests/unit/matrices/io/file_samples.h"

#include "matrices/io/write.h"

#include <fcntl.h>
#include <float.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_sample(const char *path) {
    Error error = {0};
    CHECK_THAT(write_vectors(path, VECTOR_SAMPLE.values, 3, 1, &(Writer){1, .error = &error}), "%s",
               error.message);
}

static void expect_text(const char *path, const char *text) {
    Bytes file = bytes_of_file(path);
    CHECK_THAT(strcmp(file.data, text) == 0, "%s holds:\n%s", path, file.data);
    free(file.data);
}

static void expect_round_trip(const char *name, const double *values, bool is_complex, int32_t rows,
                              int32_t columns) {
    const char *path = test_path(name);
    Error error = {0};
    Content content;
    CHECK_THAT(
        (is_complex ? write_complex_vectors : write_vectors)(path, values, rows, columns,
                                                             &(Writer){2, .error = &error}) &&
            read_path(path,
                      &(Reader){.threads = 2, .vector_rows = rows, .error = &error, .allow_complex = true},
                      &content),
        "%s", error.message);
    CHECK_THAT(content.dense.columns == columns && content.dense.is_complex == is_complex &&
                   same_bits(content.dense.values, values, value_parts(is_complex) * rows * columns),
               "%s, %d x %d", name, rows, columns);
    content_free(&content);
}

TEST(write_vectors_that_read_back_to_the_same_bits) {
    static const char *const NAMES[] = {"x.mtx", "x",     "x.npy",    "x.txt",
                                        "x.CSV", "x.tsv", "x.mtx.gz", "x.npy.gz"};
    enum { COUNT = 20000 };
    static double values[COUNT] = {3, 1, 25, 1e20, -0.0, DBL_MAX, DBL_TRUE_MIN, -DBL_MIN};
    uint64_t state = 5;
    for (int k = 8; k < COUNT; k++)
        values[k] = test_uniform(&state) - 0.5;
    for (size_t k = 0; k < sizeof NAMES / sizeof *NAMES; k++) {
        for (int32_t rows = 1; rows <= 3; rows++)
            for (int32_t columns = 1; columns <= 3; columns++)
                for (int is_complex = 0; is_complex < 2; is_complex++)
                    expect_round_trip(NAMES[k], values, is_complex, rows, columns);
        expect_round_trip(NAMES[k], values, false, COUNT / 2, 2);
        expect_round_trip(NAMES[k], values, true, COUNT / 4, 2);
    }
}

TEST(write_picks_the_format_by_suffix) {
    write_sample(test_path("v.mtx"));
    expect_text(test_path("v.mtx"), VECTOR_FILE);
    write_sample(test_path("v.txt"));
    expect_text(test_path("v.txt"), VECTOR_VALUES);
    write_sample(test_path("v.csv.gz"));
    char text[64] = "";
    gzFile file = gzopen(test_path("v.csv.gz"), "rb");
    CHECK(file && !gzdirect(file) && gzread(file, text, sizeof text - 1) > 0 && gzclose(file) == Z_OK);
    CHECK(strcmp(text, "1.5\n-2.0\n30.0\n") == 0);
}

TEST(write_matrices_with_empty_rows) {
    Csr a = {4, 2, 2, (int64_t[]){0, 0, 2, 2, 2}, (int32_t[]){0, 1}, (double[]){0.5, -3}, false};
    Error error = {0};
    CHECK(write_matrix(test_path("a.mtx"), &a, &(Writer){1, .error = &error}));
    expect_text(test_path("a.mtx"), BANNER("coordinate real general") "4 2 2\n2 1 0.5\n2 2 -3\n");
}

TEST(write_keeps_links_and_permissions) {
    const char *target = test_path("target.mtx"), *link = test_path("link.mtx");
    struct stat facts;
    CHECK(symlink("target.mtx", link) == 0);
    write_sample(link);
    expect_text(target, VECTOR_FILE);
    save_bytes(bytes_of("old"), target);
    CHECK(chmod(target, 0640) == 0);
    write_sample(link);
    expect_text(target, VECTOR_FILE);
    CHECK(lstat(link, &facts) == 0 && S_ISLNK(facts.st_mode));
    CHECK(stat(target, &facts) == 0 && (facts.st_mode & 0777) == 0640);
}

TEST(write_goes_straight_into_pipes_and_descriptors) {
    const char *fifo = test_path("fifo"), *log = test_path("log");
    char text[128] = "";
    CHECK(mkfifo(fifo, 0600) == 0);
    int reader = open(fifo, O_RDONLY | O_NONBLOCK);
    write_sample(fifo);
    CHECK(read(reader, text, sizeof text - 1) > 0 && strcmp(text, VECTOR_FILE) == 0 && close(reader) == 0);

    CHECK(fflush(stdout) == 0);
    int saved = dup(STDOUT_FILENO), file = open(log, O_WRONLY | O_CREAT, 0600);
    Error error = {0};
    bool ok = dup2(file, STDOUT_FILENO) >= 0 && printf("before\n") > 0 &&
              write_vectors("-", VECTOR_SAMPLE.values, 3, 1, &(Writer){1, .error = &error}) &&
              write_vectors("/dev/fd/1", VECTOR_SAMPLE.values, 3, 1, &(Writer){1, .error = &error});
    CHECK(dup2(saved, STDOUT_FILENO) >= 0 && close(saved) == 0 && close(file) == 0 && ok);
    expect_text(log, "before\n" VECTOR_FILE VECTOR_FILE);
}

// A limit on file size stands in for a full disk.
TEST(write_failure_leaves_the_old_file_alone) {
    const char *path = test_path("kept.mtx");
    save_bytes(bytes_of("old"), path);
    struct rlimit usual;
    Error error = {0}, no_folder = {0};
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max}) == 0);
    bool written = write_vectors(path, VECTOR_SAMPLE.values, 3, 1, &(Writer){1, .error = &error});
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, handler) != SIG_ERR);
    CHECK(!written && error.status == STATUS_OUTPUT && strstr(error.message, "kept.mtx: can't be written"));
    expect_text(path, "old");
    glob_t leftovers;
    CHECK(glob(test_path(".cgsolve-*"), 0, NULL, &leftovers) == GLOB_NOMATCH);
    CHECK(
        !write_vectors(test_path("absent/x"), VECTOR_SAMPLE.values, 3, 1, &(Writer){1, .error = &no_folder}));
    CHECK(no_folder.status == STATUS_OUTPUT);
}

TEST(write_refuses_a_suffix_that_names_something_else) {
    static const char *const NAMES[] = {"y.npz", "y.MAT", "y.mtx.xz", "y.zst", "y.h5.gz", "y.svg"};
    for (size_t k = 0; k < sizeof NAMES / sizeof *NAMES; k++) {
        Error error = {0};
        CHECK(!write_vectors(test_path(NAMES[k]), VECTOR_SAMPLE.values, 3, 1, &(Writer){.error = &error}));
        CHECK(error.status == STATUS_BAD_ARGUMENT && strstr(error.message, "end the name in"));
        CHECK(access(test_path(NAMES[k]), F_OK) != 0);
    }
    Csr a = {1, 1, 1, (int64_t[]){0, 1}, (int32_t[]){0}, (double[]){2}, false};
    CHECK(!write_matrix(test_path("a.npy"), &a, &(Writer){.error = &(Error){0}}));
    Error error = {0};
    CHECK(write_vectors(test_path("y.tsv"), (double[]){1, 2, 3, 4.5}, 2, 2, &(Writer){.error = &error}));
    expect_text(test_path("y.tsv"), "1\t3\n2\t4.5\n");
}

static int cancel_halfway(int64_t done, int64_t total, void *data) {
    CHECK(pthread_equal(pthread_self(), *(pthread_t *)data));
    return 2 * done > total;
}

TEST(write_can_be_cancelled_from_the_callers_thread) {
    static const double ZEROS[1 << 20];
    const char *path = test_path("cancelled.mtx");
    save_bytes(bytes_of("old"), path);
    pthread_t caller = pthread_self();
    Error error = {0};
    CHECK(!write_vectors(path, ZEROS, 1 << 20, 1, &(Writer){4, cancel_halfway, &caller, .error = &error}));
    CHECK(error.status == STATUS_OUTPUT && strstr(error.message, "cancelled"));
    expect_text(path, "old");
    glob_t leftovers;
    CHECK(glob(test_path(".cgsolve-*"), 0, NULL, &leftovers) == GLOB_NOMATCH);
}

TEST(write_into_a_closed_pipe_fails_without_a_signal) {
    int ends[2];
    char name[32];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    (void)snprintf(name, sizeof name, "/dev/fd/%d", ends[1]);
    Error error = {0};
    CHECK(!write_vectors(name, VECTOR_SAMPLE.values, 3, 1, &(Writer){.error = &error}));
    CHECK(strstr(error.message, "Broken pipe") && close(ends[1]) == 0);
}
