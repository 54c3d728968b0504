// The measurements of a run: a row for each table and matrix, printed as text and as JSON.
#pragma once

#include <stdio.h>

#include "runtime/portable.h"

enum { MAX_CELLS = 20, MAX_ROWS = 1024 };

typedef struct {
    const char *key;
    double number;
    char text[96]; // shown instead of the number unless it is empty
} Cell;

typedef struct {
    const char *table;
    char matrix[64];
    int groups; // the matrix's
    int cell_count;
    Cell cells[MAX_CELLS];
    char failure[400]; // empty if everything ran and every check passed
} ResultRow;

typedef struct {
    int count;
    ResultRow rows[MAX_ROWS];
} Results;

ResultRow *add_row(Results *results, const char *table, const char *matrix, int groups);
void put_number(ResultRow *row, const char *key, double number);
void put_text(ResultRow *row, const char *key, const char *text);

// Keeps the first failure. Returns false.
bool fail_row(ResultRow *row, const char *format, ...) __attribute__((format(printf, 2, 3)));

// NaN where there is none.
double number_in(const ResultRow *row, const char *key);

void print_row(FILE *out, const ResultRow *row);
void print_tables(FILE *out, const Results *results);
void print_json(FILE *out, const Results *results);
