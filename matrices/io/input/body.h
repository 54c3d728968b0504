// Reads the data lines of a file on all cores. The entries, and the first fault, are those that one thread
// would find.
#pragma once

#include "matrices/io/input/chunk.h"
#include "matrices/io/input/text.h"

// From `entry` on, entries stand on consecutive lines, beginning with `line`.
typedef struct {
    int64_t entry, line;
} LineRun;

typedef struct {
    Triplets entries;
    int64_t first_line[FEATURES]; // 0: never seen
    bool overflowed;              // the last line read went on past the limit
    LineRun *runs;                // where the layout keeps lines
    int64_t run_count, run_capacity;
} Body;

// Reads into a zeroed body until the text ends or there are `limit` entries. Free the body in any case.
bool read_body(Text *text, const Layout *layout, int64_t limit, Body *body);
void body_free(Body *body);

// For a body that ranks share. It also stops soon after `enough` entries, and leaves the decimal marks to be
// checked once all pieces are read.
bool read_piece_of_body(Text *text, const Layout *layout, int64_t limit, int64_t enough, Body *body);
bool check_decimal_marks(const Reader *reader, const int64_t first_line[FEATURES]);

// Of the first entry at that position, which must have one. 0 where lines weren't kept.
int64_t line_of_entry(const Body *body, int32_t row, int32_t column);
