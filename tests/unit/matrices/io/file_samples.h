// Builds files in memory, and checks what the readers make of them.
#pragma once

#include "tests/unit/matrices/io/memory_source.h"
#include "tests/unit/test.h"

// A growing run of bytes. Functions that take one by value use it up.
typedef struct {
    char *data;
    size_t size, capacity;
} Bytes;

Bytes bytes_of(const char *text);
void add_bytes(Bytes *bytes, const void *data, size_t size);
void add_text(Bytes *bytes, const char *format, ...) __attribute__((format(printf, 2, 3)));
Bytes gzipped(Bytes plain);
Bytes bytes_of_file(const char *path);
void save_bytes(Bytes bytes, const char *path);

typedef struct {
    int64_t vector_rows; // 0 reads a matrix
    int rows, columns;
    const double *values; // row after row
    const double *rhs;    // one column; NULL where the file must have none
    const char *warning;  // part of it; NULL where there must be none
    bool is_complex;      // both arrays then hold pairs, and a reader that allows none must refuse the file
} Expected;

// Each reads the file with several chunk sizes. `message` is part of the refusal.
void expect_values(Bytes file, Expected expected);
void expect_refusal(Bytes file, int64_t vector_rows, const char *message);

// May be NULL. The tests on ranks set it, to read each of those files once more.
extern void (*also_check_sample)(Bytes file, int64_t vector_rows);

typedef struct {
    const char *text;
    const char *message; // a refusal or a warning
} FileSample;

// Each list ends with a NULL text.
void expect_all_values(const FileSample *samples, Expected expected);
void expect_all_refused(const FileSample *samples, int64_t vector_rows);

bool same_bits(const double *a, const double *b, int64_t count);
bool same_csr(const Csr *a, const Csr *b);

// Most samples hold these.
extern const Expected SYMMETRIC_SAMPLE, GENERAL_SAMPLE, VECTOR_SAMPLE;
#define BANNER(words) "%%MatrixMarket matrix " words "\n"
#define LOWER_ENTRIES "1 1 4.5\n2 1 -1\n2 2 12.5\n3 2 0.25\n3 3 7\n"
#define GENERAL_ENTRIES "1 1 4.5\n1 3 -1\n2 2 12.5\n3 1 0.25\n3 3 7\n"
#define VECTOR_VALUES "1.5\n-2\n30\n"
#define SYMMETRIC_FILE BANNER("coordinate real symmetric") "3 3 5\n" LOWER_ENTRIES
#define GENERAL_FILE BANNER("coordinate real general") "3 3 5\n" GENERAL_ENTRIES
#define VECTOR_FILE BANNER("array real general") "3 1\n" VECTOR_VALUES
