#include "tests/unit/matrices/io/file_samples.h"

#include <stdarg.h>
#include <stdlib.h>

const Expected SYMMETRIC_SAMPLE = {0, 3, 3,
                                   .values = (const double[]){4.5, -1, 0, -1, 12.5, 0.25, 0, 0.25, 7}};
const Expected GENERAL_SAMPLE = {0, 3, 3, .values = (const double[]){4.5, 0, -1, 0, 12.5, 0, 0.25, 0, 7}};
const Expected VECTOR_SAMPLE = {3, 3, 1, .values = (const double[]){1.5, -2, 30}};

static const int64_t CHUNK_SIZES[] = {0, 1, 2, 3, 7};

void add_bytes(Bytes *bytes, const void *data, size_t size) {
    if (bytes->size + size >= bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size) + 1;
        char *grown = realloc(bytes->data, bytes->capacity);
        CHECK(grown);
        bytes->data = grown;
    }
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

Bytes bytes_of(const char *text) {
    Bytes bytes = {0};
    add_bytes(&bytes, text, strlen(text));
    return bytes;
}

void add_text(Bytes *bytes, const char *format, ...) {
    char text[1024];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text, sizeof text, format, values);
    va_end(values);
    CHECK(length < (int)sizeof text);
    add_bytes(bytes, text, (size_t)length);
}

Bytes gzipped(Bytes plain) {
    const char *path = test_path("scratch.gz");
    gzFile file = gzopen(path, "wb");
    CHECK(file && gzfwrite(plain.data, 1, plain.size, file) == plain.size && gzclose(file) == Z_OK);
    free(plain.data);
    return bytes_of_file(path);
}

Bytes bytes_of_file(const char *path) {
    FILE *file = fopen(path, "rb");
    CHECK_THAT(file, "%s is missing", path);
    Bytes bytes = bytes_of("");
    char block[4096];
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        add_bytes(&bytes, block, got);
    CHECK(fclose(file) == 0);
    return bytes;
}

void save_bytes(Bytes bytes, const char *path) {
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
    free(bytes.data);
}

bool same_bits(const double *a, const double *b, int64_t count) {
    return count == 0 || memcmp((const void *)a, (const void *)b, (size_t)count * sizeof *a) == 0;
}

bool same_csr(const Csr *a, const Csr *b) {
    return a->rows == b->rows && a->columns == b->columns && a->nnz == b->nnz &&
           a->is_complex == b->is_complex &&
           memcmp(a->row_start, b->row_start, ((size_t)a->rows + 1) * sizeof *a->row_start) == 0 &&
           memcmp(a->column, b->column, (size_t)a->nnz * sizeof *a->column) == 0 &&
           same_bits(a->value, b->value, csr_value_count(a));
}

static void check_content(const char *file, Content *content, const Expected *expected) {
    Error error = {0};
    const Dense *found = &content->dense;
    CHECK(expected->vector_rows || dense_from_csr(&content->sparse, &content->dense, &error));
    CHECK_THAT(found->rows == expected->rows && found->columns == expected->columns,
               "the size is %" PRId64 " x %" PRId64 " in:\n%.400s", found->rows, found->columns, file);
    const bool pairs = expected->is_complex;
    CHECK_THAT(found->is_complex == pairs, "the values are %s in:\n%.400s", pairs ? "real" : "complex", file);
    for (int i = 0; i < expected->rows; i++)
        for (int j = 0; j < expected->columns; j++)
            CHECK_THAT(dense_at(found, i, j) == get_value(expected->values, pairs, i * expected->columns + j),
                       "(%d, %d) is (%.17g, %.17g) in:\n%.400s", i + 1, j + 1,
                       real_part(dense_at(found, i, j)), imaginary_part(dense_at(found, i, j)), file);
    CHECK_THAT(!content->rhs.values == !expected->rhs, "a right-hand side is lost or made up in:\n%.400s",
               file);
    CHECK(!expected->rhs ||
          (content->rhs.is_complex == pairs &&
           same_bits(content->rhs.values, expected->rhs, expected->rows * value_parts(pairs))));
}

void (*also_check_sample)(Bytes file, int64_t vector_rows);

static void check_refused_as_complex(Bytes file, int64_t vector_rows) {
    Error error = {0};
    Content content;
    CHECK_THAT(!read_from_memory(file.data, (int64_t)file.size,
                                 &(Reader){"sample", 1, vector_rows, .error = &error}, &content) &&
                   error.status == STATUS_BAD_INPUT,
               "it was taken unasked:\n%.400s", file.data);
}

void expect_values(Bytes file, Expected expected) {
    if (expected.is_complex)
        check_refused_as_complex(file, expected.vector_rows);
    if (also_check_sample)
        also_check_sample(file, expected.vector_rows);
    for (size_t k = 0; k < sizeof CHUNK_SIZES / sizeof *CHUNK_SIZES; k++) {
        Error error = {0};
        Warnings warnings = {0};
        Content content;
        Reader reader = {"sample",
                         1,
                         expected.vector_rows,
                         CHUNK_SIZES[k],
                         .error = &error,
                         .warnings = &warnings,
                         .allow_complex = expected.is_complex || k % 2 == 0};
        CHECK_THAT(read_from_memory(file.data, (int64_t)file.size, &reader, &content), "%s, in:\n%.400s",
                   error.message, file.data);
        check_content(file.data, &content, &expected);
        CHECK_THAT(expected.warning ? strstr(warnings.text[0], expected.warning) != NULL
                                    : warnings.count == 0,
                   "the warning is '%s' for:\n%.400s", warnings.text[0], file.data);
        content_free(&content);
    }
    free(file.data);
}

void expect_refusal(Bytes file, int64_t vector_rows, const char *message) {
    if (also_check_sample)
        also_check_sample(file, vector_rows);
    for (size_t k = 0; k < sizeof CHUNK_SIZES / sizeof *CHUNK_SIZES; k++) {
        Error error = {0};
        Content content;
        Reader reader = {"sample", 1, vector_rows, CHUNK_SIZES[k], .error = &error, .allow_complex = true};
        bool accepted = read_from_memory(file.data, (int64_t)file.size, &reader, &content);
        CHECK_THAT(!accepted && error.status == STATUS_BAD_INPUT &&
                       strncmp(error.message, "sample", 6) == 0 && strstr(error.message, message),
                   "expected '%s', got '%s' for:\n%.400s", message, error.message, file.data);
    }
    free(file.data);
}

void expect_all_values(const FileSample *samples, Expected expected) {
    for (; samples->text; samples++) {
        expected.warning = samples->message;
        expect_values(bytes_of(samples->text), expected);
    }
}

void expect_all_refused(const FileSample *samples, int64_t vector_rows) {
    for (; samples->text; samples++)
        expect_refusal(bytes_of(samples->text), vector_rows, samples->message);
}
