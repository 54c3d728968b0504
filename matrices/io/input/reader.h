// What every stage of a read shares: its settings, its limits, and where its messages go.
#pragma once

#include "matrices/csr.h"

#include <inttypes.h>

// docs/formats.md states these.
#define MAX_ENTRIES (INT64_C(1) << 40)
enum {
    MAX_LINE_BYTES = 32 << 20,
    MAX_BYTES_WITHOUT_DATA = 128 << 20,
    FREE_INFLATED_BYTES = 32 << 20, // beyond these, gzip may expand by MAX_INFLATION
    MAX_INFLATION = 100,
    BYTES_A_VECTOR_ROW = 64,  // added to the limits on lines and on gzip, for each row of a vector
    FREE_DIMENSION = 1 << 22, // beyond this, a matrix needs an entry for every MAX_ROWS_AN_ENTRY rows
    MAX_ROWS_AN_ENTRY = 16,
    MAX_WRAPPINGS = 5,
};

typedef struct {
    const char *name; // for messages
    int threads;      // 0: all cores
    // The length that columns must have; 0 when a matrix is wanted.
    int64_t vector_rows;
    // The text that a thread parses at a time; 0 chooses. It never changes the result.
    int64_t chunk_bytes;
    // May be NULL. Returning nonzero cancels the read.
    int (*progress)(int64_t bytes, int64_t total, void *data);
    void *progress_data;
    Error *error;
    Warnings *warnings; // may be NULL
    bool any_length;    // the columns keep their own, and vector_rows only sets the limits
} Reader;

// Each puts the file's name, and the line unless that is 0, before the message. refuse() returns false.
#define refuse(reader, line, ...) report_at(reader, true, line, __VA_ARGS__)
#define warn_about(reader, line, ...) report_at(reader, false, line, __VA_ARGS__)
bool report_at(const Reader *reader, bool refusal, int64_t line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// Refuses a declared size that is not positive or is beyond the limits.
bool check_declared_size(const Reader *reader, int64_t line, int64_t rows, int64_t columns, int64_t entries);

#define COMPLEX_REMEDY "complex values are not supported yet; solve the equivalent real system"
#define TRUNCATED_REMEDY "it looks truncated; download or write it again"
