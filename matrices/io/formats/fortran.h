// Runs of numbers laid out by a Fortran format, such as (16I5) or (1P,3D24.15).
#pragma once

#include "matrices/io/input/text.h"

typedef struct {
    int indent, per_line, width;
    int decimals; // 0 for integers
    int scale;    // the k of kP
} FortranFormat;

// Parses the next parenthesised format in `rest`, and moves past it.
bool take_fortran_format(Span *rest, FortranFormat *format);

enum { MAX_FIELDS_A_LINE = 256 };

typedef struct {
    Text *text;
    FortranFormat format;
    const char *what; // for messages, in the plural
    int64_t total;
    int64_t record; // a line may end early after every so many values; 0: never
    int64_t parsed;
    int held, next;
    double values[MAX_FIELDS_A_LINE];
} FortranRun;

// Gives the next of the run's `total` values. The run starts on a new line.
bool next_fortran_value(FortranRun *run, double *value);
