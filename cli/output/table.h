/* Labelled lines and tables, written once and shown either in a terminal or on the HTML page. */
#ifndef CLI_SHEET_H
#define CLI_SHEET_H

#include "cli/system/memory.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *out;
    bool html; /* lines are then the terms of a <dl> */
} sheet;

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_BAD } tone;

/* An empty label continues the line above. */
void sheet_line(sheet to, const char *label, const char *format, ...) PRINTF_LIKE(3);
void sheet_toned_line(sheet to, tone colour, const char *label, const char *text);

/* Lines that are already laid out, under the line above. */
void sheet_listing(sheet to, const char *lines);

/* `headings` is separated by tabs, and so is each row. A heading that starts with '>' is set flush right. */
typedef struct {
    int rows;
    char **row;
} table;

table table_start(const char *headings);
void table_row(table *grid, const char *format, ...) PRINTF_LIKE(2);
void table_finish(table *grid, sheet to); /* shows it and frees it */

#endif
