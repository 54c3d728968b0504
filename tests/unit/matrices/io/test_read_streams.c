// Large inputs: chunk and window edges, threads, pipes, and streams without end.
#include "tests/unit/matrices/io/file_samples.h"

#include "matrices/generate.h"
#include "matrices/io/write.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static const char *pick(uint64_t *state, const char *const choices[4]) {
    return choices[test_random(state) % 4];
}

// The lower triangle, in every style at once. `bad_line` is where entry `bad_entry` was spoilt.
static Bytes untidy_file(const Csr *a, int64_t bad_entry, int64_t *bad_line) {
    static const char *const ENDS[] = {"\n", "\r\n", "\r\n", " % 1 1 1\r"}, *const GAPS[] = {" ", "\t", ", ",
                                                                                             "   "};
    static const char *const VALUES[] = {"%.17g", "%+.16E", "%.17g", "%.25e"};
    uint64_t state = 7;
    Bytes file = bytes_of(BANNER("coordinate real symmetric"));
    add_text(&file, "%d %d %" PRId64 "\n", a->rows, a->rows, (a->nnz + a->rows) / 2);
    int64_t line = 2, entry = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1] && a->column[k] <= i; k++, line++) {
            for (; test_random(&state) % 8 == 0; line++)
                add_text(&file, "%s\r\n", line % 2 ? "% 2 2 2.5 is no entry" : " ");
            const char *gap = pick(&state, GAPS);
            add_text(&file, "%d%s%d%s", i + 1, gap, a->column[k] + 1, gap);
            add_text(&file, entry >= bad_entry ? "x%g" : pick(&state, VALUES), a->value[k]);
            add_text(&file, "%s", pick(&state, ENDS));
            if (entry++ == bad_entry)
                *bad_line = line + 1;
        }
    }
    return file;
}

TEST(read_is_the_same_wherever_chunks_are_cut) {
    static const int64_t CHUNKS[] = {1, 5, 31, 64, 997, 4096, 0};
    Error error = {0};
    Csr a;
    CHECK(generate_named_matrix("grid2d:20", 1, &a, &error));
    int64_t bad_line = 0;
    Bytes good = untidy_file(&a, INT64_MAX, &bad_line), bad = untidy_file(&a, 777, &bad_line), where = {0};
    add_text(&where, "f: line %" PRId64 ": 'x", bad_line);
    for (size_t k = 0; k < sizeof CHUNKS / sizeof *CHUNKS; k++) {
        Reader reader = {"f", CHUNKS[k] > 50 ? 3 : 1, 0, CHUNKS[k], .error = &error};
        Content content;
        error = (Error){0};
        CHECK_THAT(read_from_memory(good.data, (int64_t)good.size, &reader, &content), "%s", error.message);
        CHECK(same_csr(&content.sparse, &a));
        content_free(&content);
        CHECK(!read_from_memory(bad.data, (int64_t)bad.size, &reader, &content));
        CHECK_THAT(strstr(error.message, where.data), "%s, not %s", error.message, where.data);
    }
    free(good.data), free(bad.data), free(where.data);
    csr_free(&a);
}

typedef struct {
    int64_t bytes, total, cancel_at;
} ReadWatch;

static int note_progress(int64_t bytes, int64_t total, void *data) {
    ReadWatch *progress = data;
    CHECK(bytes >= progress->bytes);
    progress->bytes = bytes;
    progress->total = total;
    return bytes >= progress->cancel_at;
}

static void *feed_pipe(void *data) {
    const int *ends = data;
    Bytes file = bytes_of_file(test_path("large.mtx"));
    for (ssize_t done = 0, wrote = 0; wrote >= 0 && done < (ssize_t)file.size; done += wrote)
        wrote = write(ends[1], file.data + done, (size_t)min64(5001, (int64_t)file.size - done));
    free(file.data);
    close(ends[1]);
    return NULL;
}

static void expect_matrix_at(const char *path, const Reader *reader, const Csr *a) {
    Content content;
    CHECK_THAT(read_path(path, reader, &content), "%s", reader->error->message);
    CHECK(same_csr(&content.sparse, a));
    content_free(&content);
}

// Large enough for several windows, for reading in parallel, and for several rounds of writing.
TEST(read_large_files_from_disk_and_pipe) {
    Error error = {0};
    Csr a;
    const char *path = test_path("large.mtx");
    CHECK(generate_named_matrix("box3d:24", 2, &a, &error) &&
          write_matrix(path, &a, &(Writer){3, .error = &error}));
    ReadWatch progress = {.cancel_at = INT64_MAX};
    Reader reader = {.threads = 3, .progress = note_progress, .progress_data = &progress, .error = &error};
    expect_matrix_at(path, &reader, &a);
    CHECK(progress.total > 1 << 23 && progress.bytes == progress.total);

    int ends[2];
    pthread_t feeder;
    char name[32];
    CHECK(pipe(ends) == 0 && pthread_create(&feeder, NULL, feed_pipe, ends) == 0);
    (void)snprintf(name, sizeof name, "/dev/fd/%d", ends[0]);
    progress = (ReadWatch){.cancel_at = INT64_MAX};
    expect_matrix_at(name, &reader, &a);
    CHECK(pthread_join(feeder, NULL) == 0 && close(ends[0]) == 0 && progress.total == 0);

    Content content;
    progress = (ReadWatch){.cancel_at = 100000};
    CHECK(!read_path(path, &reader, &content) && strstr(error.message, "cancelled"));
    csr_free(&a);
}

TEST(read_names_paths_that_are_not_files) {
    Error missing = {0}, folder = {0};
    Content content;
    CHECK(!read_path(test_path("absent.mtx"), &(Reader){.error = &missing}, &content));
    CHECK(missing.status == STATUS_BAD_INPUT && strstr(missing.message, "absent.mtx: can't be opened"));
    CHECK(!read_path(test_path("."), &(Reader){.error = &folder}, &content) &&
          strstr(folder.message, "is a folder"));
}

// A head, and then a body over and over.
typedef struct {
    Source source;
    Bytes head, body;
} Endless;

static int64_t produce_for_ever(Source *source, char *to, int64_t room) {
    const Endless *endless = (Endless *)source;
    size_t at = (size_t)source->produced;
    const Bytes *part = at < endless->head.size ? &endless->head : &endless->body;
    at = part == &endless->head ? at : (at - endless->head.size) % part->size;
    int64_t count = min64(room, (int64_t)(part->size - at));
    memcpy(to, part->data + at, (size_t)count);
    return count;
}

static void expect_endless_refused(const char *head, const char *repeated, bool gzip, const char *message) {
    Error error = {0};
    Reader reader = {"endless", 1, .error = &error};
    Endless endless = {{.produce = produce_for_ever, .reader = &reader}, bytes_of(head), {0}};
    while (endless.body.size < 1 << 18)
        add_bytes(&endless.body, repeated, strlen(repeated));
    if (gzip) {
        endless.head = gzipped(endless.head);
        endless.body = gzipped(endless.body);
    }
    Content content = {0};
    CHECK(!read_content(&endless.source, &reader, &content));
    CHECK_THAT(error.status == STATUS_BAD_INPUT && strstr(error.message, message), "%s", error.message);
    content_free(&content);
    free(endless.head.data), free(endless.body.data);
}

TEST(read_refuses_streams_without_end) {
    char comment[1024] = {0};
    memset(comment, '%', sizeof comment - 2);
    comment[sizeof comment - 2] = '\n';
    expect_endless_refused(BANNER("coordinate real general") "9 9 1000000000000\n",
                           "1 1 1.000000000000000000000000\n", true, "expands beyond the limit");
    expect_endless_refused(BANNER("array real general") "2 1\n", "1", false,
                           "line 3: the line exceeds the limit");
    expect_endless_refused(VECTOR_FILE, comment, false, "comments and blank lines exceed the limit");
}
