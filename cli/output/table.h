/* Labelled lines and tables, written once and shown either in a terminal or in the HTML report. */
#ifndef CLI_OUTPUT_TABLE_H
#define CLI_OUTPUT_TABLE_H

#include "cli/system/memory.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    bool html; /* lines are then the terms of a <dl> */
} printer;

typedef enum { COLOUR_PLAIN, COLOUR_GOOD, COLOUR_BAD } text_colour;

/* An empty label continues the line above. */
void print_line(printer to, const char *label, const char *format, ...) PRINTF_LIKE(3);
void print_coloured_line(printer to, text_colour colour, const char *label, const char *text);

/* Lines that are already laid out, under the line above. */
void print_listing(printer to, const char *lines);

/* `headings` is separated by tabs, and so is each row. A heading that starts with '>' is set flush right. */
typedef struct {
    int rows;
    char **row;
} table;

table table_start(const char *headings);
void table_row(table *grid, const char *format, ...) PRINTF_LIKE(2);
void table_finish(table *grid, printer to); /* shows it and frees it */

#endif
