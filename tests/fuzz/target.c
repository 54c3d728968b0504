// A libFuzzer target, compiled once for each parser with -DFUZZED=NAME. An input is one byte of settings and
// then the file. Besides memory faults, it stops on a malformed result, on a refusal without a message, and
// on a result that depends on where the chunks are cut.
#include "matrices/io/input/tar.h"
#include "matrices/io/input/unpack.h"
#include "tests/unit/matrices/io/memory_source.h"

#include <math.h>
#include <stdlib.h>

typedef enum {
    matrix_market,
    headerless,
    harwell_boeing,
    npy,
    npz,
    petsc_binary,
    petsc_text,
    hypre,
    mat_integrity,
    wrappers
} Parser;

#ifndef FUZZED
#define FUZZED matrix_market
#endif

enum { ROWS_MASK = 7, CHUNK_SHIFT = 3, CHUNK_MASK = 15, REPAIR_CHECKSUMS = 128, TAR_BLOCK = 512 };

static void require(bool holds, const char *what) {
    if (holds)
        return;
    (void)fprintf(stderr, "violated: %s\n", what);
    abort();
}

static Parser parser_of(Span start) {
    // The arrays of an .npz are taken apart the same way from a tar archive, which has no sums over its data.
    if (is_tar(start) && span_contains(start, ".npy"))
        return npz;
    if (is_matlab(start))
        return mat_integrity;
    if (is_petsc_binary(start))
        return petsc_binary;
    if (span_starts_with(start, "\x1f\x8b") || is_tar(start) || packing_of(start) ||
        detect_encoding(start).width > 1)
        return wrappers;
    if (is_npy(start))
        return npy;
    if (is_harwell_boeing(start))
        return harwell_boeing;
    if (is_petsc_text(start))
        return petsc_text;
    if (span_contains(start, "matrixmarket"))
        return matrix_market;
    return FUZZED == hypre ? hypre : headerless; // only their seeds tell these apart
}

// Mutations would otherwise never get past a tar header.
static void repair_checksums(char *file, size_t size) {
    enum { CHECKSUM_AT = 148, CHECKSUM_BYTES = 8, MAGIC_AT = 257 };
    for (char *block = file; block + TAR_BLOCK <= file + size; block += TAR_BLOCK) {
        if (memcmp(block + MAGIC_AT, "ustar", 5) != 0)
            continue;
        memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
        unsigned sum = 0;
        for (int k = 0; k < TAR_BLOCK; k++)
            sum += (unsigned char)block[k];
        (void)snprintf(block + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum);
    }
}

static bool is_finite(Complex value) {
    return isfinite(real_part(value)) && isfinite(imaginary_part(value));
}

static void check_sparse(const Csr *a) {
    require(a->rows > 0 && a->columns > 0, "a matrix has rows and columns");
    require(a->row_start[0] == 0 && a->row_start[a->rows] == a->nnz, "the offsets span the entries");
    for (int32_t i = 0; i < a->rows; i++) {
        require(a->row_start[i] <= a->row_start[i + 1], "the offsets never fall");
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            int32_t previous = k > a->row_start[i] ? a->column[k - 1] : -1;
            require(previous < a->column[k] && a->column[k] < a->columns, "the columns rise, in range");
            require(is_finite(csr_value(a, k)), "the entries are finite");
        }
    }
}

static void check_columns(const Dense *d, int64_t rows) {
    require(d->rows == rows && d->columns > 0, "vectors have the wanted length");
    for (int64_t k = 0; k < d->rows * d->columns; k++)
        require(is_finite(get_value(d->values, d->is_complex, k)), "vectors are finite");
}

typedef struct {
    Content content;
    Error error;
} ReadOutcome;

static ReadOutcome read_checked(Span file, int64_t rows, int64_t chunk_bytes) {
    ReadOutcome outcome = {0};
    Warnings warnings = {0};
    Reader reader = {"input",
                     1,
                     rows,
                     chunk_bytes,
                     .error = &outcome.error,
                     .warnings = &warnings,
                     .allow_complex = span_length(file) % 4 != 0};
    bool ok = read_from_memory(file.start, span_length(file), &reader, &outcome.content);
    require(outcome.error.status == (ok ? STATUS_OK : STATUS_BAD_INPUT), "the status matches the result");
    require(ok || strncmp(outcome.error.message, "input", 5) == 0, "a refusal names the file");
    for (const char *at = outcome.error.message; *at; at++)
        require(*at >= ' ' && *at <= '~', "a message is one line of plain text");
    if (ok && rows > 0)
        check_columns(&outcome.content.dense, rows);
    if (ok && rows == 0)
        check_sparse(&outcome.content.sparse);
    if (outcome.content.rhs.values)
        check_columns(&outcome.content.rhs, outcome.content.sparse.rows);
    return outcome;
}

static bool same_items(const void *a, const void *b, int64_t count, size_t size) {
    return count == 0 || memcmp(a, b, (size_t)count * size) == 0;
}

static bool same_content(const Content *a, const Content *b) {
    const Csr *p = &a->sparse, *q = &b->sparse;
    return p->rows == q->rows && p->columns == q->columns && p->nnz == q->nnz &&
           p->is_complex == q->is_complex && a->dense.is_complex == b->dense.is_complex &&
           same_items(p->column, q->column, p->nnz, sizeof *p->column) &&
           same_items(p->value, q->value, p->nnz, value_bytes(p->is_complex)) &&
           a->dense.columns == b->dense.columns &&
           same_items(a->dense.values, b->dense.values, a->dense.rows * a->dense.columns,
                      value_bytes(a->dense.is_complex));
}

// What comes after this check is matio's.
static void check_mat_file(Span file) {
    Error error = {0};
    Reader reader = {"input", .error = &error};
    MemorySource memory = memory_source(file, &reader, NULL);
    int64_t variables;
    bool ok = check_mat_elements(&memory.source, &reader, &variables);
    require(error.status == (ok ? STATUS_OK : STATUS_BAD_INPUT), "the status matches the result");
    require(!ok || memory.source.ended, "a sound file was checked to its end");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    uint8_t settings = data[0];
    char *bytes = malloc(--size);
    require(bytes, "there is memory for the input");
    memcpy(bytes, data + 1, size);
    if (settings & REPAIR_CHECKSUMS)
        repair_checksums(bytes, size);
    Span file = {bytes, bytes + size};
    Parser parser = parser_of((Span){bytes, bytes + min64((int64_t)size, PEEK_BYTES)});
    if (FUZZED == mat_integrity) {
        check_mat_file(file);
    } else if (parser == FUZZED) {
        ReadOutcome whole = read_checked(file, settings & ROWS_MASK, 0);
        ReadOutcome cut =
            read_checked(file, settings & ROWS_MASK, 1 + 3 * (settings >> CHUNK_SHIFT & CHUNK_MASK));
        require(same_content(&whole.content, &cut.content), "chunks don't change the result");
        // A damaged wrapper shows sooner through a larger window.
        require(FUZZED == wrappers || FUZZED == npz || strcmp(whole.error.message, cut.error.message) == 0,
                "chunks don't change the message");
        content_free(&whole.content);
        content_free(&cut.content);
    }
    free(bytes);
    return 0;
}
