// Splits a line into fields at blanks, commas, semicolons or bars, whichever the line uses.
#pragma once

#include "matrices/io/text/span.h"

typedef struct {
    Span rest;
    char separator; // 0: runs of blanks
} Fields;

// A line without its comment, its outer blanks and its trailing separators. Empty if it holds no data.
Span line_content(Span line);

// Whether the content is like "12,5": one number with a decimal comma, or two with none.
bool is_lone_comma_number(Span content);

// Commas between digits are decimal marks where something else separates the fields. For a line like "12,5"
// the caller decides.
Fields split_fields(Span line, bool lone_comma_is_decimal);

// A field comes without its quotes, and is empty between two separators.
bool next_field(Fields *fields, Span *field);

// Stores up to `room` fields, and counts them all.
int64_t take_fields(Fields fields, Span *taken, int room);
