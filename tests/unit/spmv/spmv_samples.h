// Seeded host matrices for the tests of products.
#pragma once

#include "matrices/csr.h"

typedef enum {
    COLUMNS_SCATTERED, // anywhere
    COLUMNS_BANDED,    // a run that starts near the diagonal
    COLUMNS_STENCIL,   // evenly spaced diagonals, far apart
    COLUMNS_WINDOWED,  // scattered, but within a few thousand of the diagonal
    COLUMNS_HUBS,      // mostly a few busy ones
    COLUMNS_DIAGONALS, // every other diagonal, from the main one up
    COLUMNS_PATCHY,    // each of those in turn, for a stretch of rows
} ColumnStyle;

typedef enum {
    VALUES_INTEGERS,     // small, so that every order of summation is exact, even in single
    VALUES_FLOATS,       // exact in single
    VALUES_DOUBLES,      // not exact in single
    VALUES_ONE_DOUBLE,   // exact in single but for one
    VALUES_DISTANT_ROWS, // neighbouring rows are 24 orders of magnitude apart
} ValueStyle;

// `count` rows with lengths from `shortest` to `longest`.
typedef struct {
    int count, shortest, longest;
} RowRun;

enum { MAX_ROW_RUNS = 8 };

typedef struct {
    RowRun runs[MAX_ROW_RUNS];
    int32_t columns; // 0 makes the matrix square
    ColumnStyle column_style;
    ValueStyle value_style;
    bool is_complex;
    uint64_t seed;
    int sigma; // the one that the rows are cut for, if any
} MatrixSample;

// Release the result with csr_free().
Csr sample_matrix(const MatrixSample *sample);

void draw_values(Csr *a, ValueStyle style, uint64_t seed);
