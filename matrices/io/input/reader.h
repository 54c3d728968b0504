// What every stage of a read shares: its settings, its limits, and where its messages go.
#pragma once

#include "matrices/csr.h"
#include "matrices/io/text/span.h"

#include <inttypes.h>

// docs/formats.md states these.
#define MAX_ENTRIES (INT64_C(1) << 40)
enum {
    MAX_LINE_BYTES = 32 << 20,
    MAX_BYTES_WITHOUT_DATA = 128 << 20,
    FREE_INFLATED_BYTES = 32 << 20, // beyond these, compressed data may expand by MAX_INFLATION
    MAX_INFLATION = 100,
    BYTES_A_VECTOR_ROW = 64,  // added to the limits on lines and on expansion, for each row of a vector
    FREE_DIMENSION = 1 << 22, // beyond this, a matrix needs an entry for every MAX_ROWS_AN_ENTRY rows
    MAX_ROWS_AN_ENTRY = 16,
    MAX_WRAPPINGS = 5,
};

// The values match cgsolve_file_format.
typedef enum {
    FILE_AUTO,
    FILE_MATRIX_MARKET,
    FILE_HARWELL_BOEING,
    FILE_TRIPLETS,
    FILE_DENSE,
    FILE_NUMPY,
    FILE_MATLAB,
    FILE_PETSC,
    FILE_HYPRE_IJ,
    FILE_HYPRE_CSR,
    FILE_FORMATS
} FileFormat;

// The word for --format; NULL past the last.
const char *file_format_name(int format);

typedef struct HypreRanks HypreRanks;
typedef struct SharedRead SharedRead;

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
    FileFormat format;
    const char *path;  // NULL unless the bytes come from a file of their own
    HypreRanks *hypre; // where a later part of a hypre file adds its rows; NULL for any other file
    bool any_length;   // the columns keep their own, and vector_rows only sets the limits
    SharedRead
        *shared;       // where other ranks wait to take their rows; NULL for what one process must hold whole
    bool wide_indices; // ranks use 64 bits where 32 would do. It never changes the result.
    bool allow_complex; // otherwise an imaginary part must be zero
} Reader;

// A reader for a member or a variable, named like "whole(part)" in the caller's `name`.
enum { PART_NAME_ROOM = 1024 };
Reader reader_of_part(const Reader *whole, Span part, char name[PART_NAME_ROOM]);

// Refuses a file whose content shows another format than the one asked for.
bool check_format(const Reader *reader, FileFormat found);

// Each puts the file's name, and the line unless that is 0, before the message. refuse() returns false.
#define refuse(reader, line, ...) report_at(reader, true, line, __VA_ARGS__)
#define warn_about(reader, line, ...) report_at(reader, false, line, __VA_ARGS__)
bool report_at(const Reader *reader, bool refusal, int64_t line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// Refuses a declared size that is not positive or is beyond the limits.
bool check_declared_size(const Reader *reader, int64_t line, int64_t rows, int64_t columns, int64_t entries);

// The same with another limit on the rows and columns.
bool check_size_up_to(const Reader *reader, int64_t most, int64_t line, int64_t rows, int64_t columns,
                      int64_t entries);

#define COMPLEX_REMEDY "complex values are not taken here; give real ones"
#define TRUNCATED_REMEDY "it looks truncated; download or write it again"
