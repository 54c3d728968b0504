// Numbers in text, read and written exactly in any locale.
#pragma once

#include "matrices/io/text/span.h"
#include "runtime/error.h"

typedef struct {
    double value;       // infinite on overflow
    char mark;          // the decimal mark: '.', ',' or 0
    bool maybe_grouped; // like 1,234, whose comma could also mark thousands
    bool has_exponent;
    int64_t digits; // significant ones
    int64_t scale;  // the power of ten that the last digit stands for
} Number;

// Reads a whole field: decimal, with a point or a comma, and an exponent as C or Fortran writes it.
bool parse_number(Span field, Number *number);

// The same for a finite number. Otherwise it records the cause and the remedy, without a file or a line.
bool parse_finite(Span field, Number *number, Error *fault);

// A whole number, also where it is written as a float. One beyond 2^62 is clamped.
bool parse_whole(Span field, int64_t *whole);

// Whether the field spells infinity or a missing value.
bool names_no_number(Span field);

// Whether the field ends like 1+2i, (1+2j) or 1+2im.
bool looks_complex(Span field);

// Each writes at most NUMBER_ROOM bytes, and returns their end. A double reads back to the same bits.
enum { NUMBER_ROOM = 32 };
char *write_double(char *to, double value);
char *write_index(char *to, uint64_t value);
