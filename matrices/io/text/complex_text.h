// Complex numbers as programs print them: 1+2i, (1+2j), 1 + 2im, 2i, and Fortran's and C++'s (1,2).
#pragma once

#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"
#include "runtime/complex_number.h"

// As split_fields() and next_field(), but such a number is one field, whatever blanks and commas it has.
Fields split_complex_fields(Span line);
bool next_complex_field(Fields *fields, Span *field);
int64_t take_complex_fields(Fields fields, Span *taken, int room);

// Reads a field that is such a number, or a real one. Otherwise it does as parse_finite() does.
bool parse_complex(Span field, Number parts[2], Error *fault);

// As parse_number(), but it also takes "3+0i".
bool parse_real_part(Span field, Number *number);

// Whether some of these whole lines have such numbers.
bool has_complex_numbers(Span lines);

// As write_double(), like 1.5-2i with that `unit`.
enum { COMPLEX_ROOM = 2 * NUMBER_ROOM + 2 };
char *write_complex(char *to, Complex value, char unit);
