// Parses a run of whole lines of data. Chunks are independent, so each thread takes its own.
#pragma once

#include "matrices/io/text/span.h"
#include "matrices/triplets.h"

// What the lines hold.
typedef struct {
    int indices;     // before each value: 2, 1 (a row), or 0 for plain values
    int parts;       // the fields of a value: 1, 0 for a pattern, or 2 for a real and an imaginary part
    bool is_complex; // the entries are. One field is then like 1+2i. Otherwise a second must be zero.
    bool comma_between_parts; // and blanks around it
    // With indices:
    int64_t rows, columns;
    int base;
    Mirror mirror;   // which has its rule for the diagonal
    bool keep_lines; // remember the line of each entry
    bool wide;       // they need 64 bits
    // Without:
    bool one_a_line;
    bool lone_comma_is_decimal;
    int64_t width; // how many values a line is expected to hold; 0: any number
} Layout;

// Why an entry on the diagonal can't stand in a matrix that is mirrored so; NULL if it can.
const char *diagonal_fault(Mirror mirror, Complex value);

// triplets_reserve(), for the arrays that such lines fill.
bool reserve_for_layout(Triplets *entries, const Layout *layout, int64_t capacity, Error *error);

// Things whose meaning depends on the rest of the file.
typedef enum {
    SEEN_POINT,         // a decimal point
    SEEN_COMMA,         // a decimal comma
    SEEN_MAYBE_GROUPED, // a comma that could also mark thousands
    SEEN_ODD_WIDTH,     // a line that doesn't hold `width` values
    SEEN_ABOVE,         // an entry above the diagonal
    SEEN_BELOW,
    FEATURES
} Feature;

typedef struct {
    Triplets entries;
    int32_t *entry_line;          // where the layout keeps lines
    int64_t lines;                // read so far, the one at fault included
    int64_t first_line[FEATURES]; // counted from 1; 0: never seen
    const char *stop;             // after the last line read
    Error fault;                  // without a file or a line
} Chunk;

// Reads lines until `text` ends, a line is at fault, or there are `limit` entries. A line of plain values may
// take the count past the limit. The chunk starts zeroed, and its arrays are reused by the next call.
void parse_chunk(Chunk *chunk, Span text, const Layout *layout, int64_t limit);
void chunk_free(Chunk *chunk);
