#include "tests/unit/spmv/spmv_samples.h"

#include "tests/unit/test.h"

enum { PATCH_ROWS = 300, STENCIL_SPACING = 37, WINDOW_COLUMNS = 3000, HUB_SPACING = 61 };

static int64_t draw_below(uint64_t *seed, int64_t limit) {
    return (int64_t)(test_random(seed) % (uint64_t)limit);
}

// One column from each of `length` equal parts of the range, so that they increase.
static void scatter_columns(int32_t *column, int length, int64_t first, int64_t range, uint64_t *seed) {
    for (int k = 0; k < length; k++) {
        const int64_t from = range * k / length, to = range * (k + 1) / length;
        column[k] = (int32_t)(first + from + draw_below(seed, to - from));
    }
}

// The first of `range` columns that are centred on `middle` as far as the matrix allows.
static int64_t centred_start(int64_t middle, int64_t range, int32_t columns) {
    return max64(0, min64(middle - range / 2, columns - range));
}

static void space_columns(int32_t *column, int length, int64_t middle, int64_t spacing, int32_t columns) {
    spacing = min64(spacing, columns / length);
    const int64_t first = centred_start(middle, (length - 1) * spacing + 1, columns);
    for (int k = 0; k < length; k++)
        column[k] = (int32_t)(first + k * spacing);
}

// Moves most columns down to a multiple of a large power of two, times HUB_SPACING.
static void favour_hubs(int32_t *column, int length, uint64_t *seed) {
    for (int k = 0; k < length; k++) {
        const int32_t hub = column[k] - column[k] % (HUB_SPACING << draw_below(seed, 8));
        if (draw_below(seed, 5) > 0 && (k == 0 || hub > column[k - 1]))
            column[k] = hub;
    }
}

static void draw_columns(Csr *a, int32_t row, ColumnStyle style, uint64_t *seed) {
    int32_t *column = a->column + a->row_start[row];
    const int length = (int)(a->row_start[row + 1] - a->row_start[row]);
    CHECK(length <= a->columns);
    if (length == 0)
        return;
    if (style == COLUMNS_PATCHY)
        style = (ColumnStyle)(row / PATCH_ROWS % COLUMNS_PATCHY);
    if (style == COLUMNS_BANDED) {
        space_columns(column, length, row + draw_below(seed, 40) - 20, 1, a->columns);
    } else if (style == COLUMNS_DIAGONALS) {
        space_columns(column, length, row + length - 1, 2, a->columns);
    } else if (style == COLUMNS_STENCIL) {
        space_columns(column, length, row, STENCIL_SPACING, a->columns);
    } else {
        const int64_t range =
            style == COLUMNS_WINDOWED ? min64(a->columns, max64(WINDOW_COLUMNS, length)) : a->columns;
        scatter_columns(column, length, centred_start(row, range, a->columns), range, seed);
        if (style == COLUMNS_HUBS)
            favour_hubs(column, length, seed);
    }
}

static double draw_value(ValueStyle style, int32_t row, uint64_t *seed) {
    const double sign = test_random(seed) & 1 ? 1 : -1;
    if (style == VALUES_INTEGERS)
        return sign * (double)(1 + draw_below(seed, 3));
    const double value = sign * (0.5 + test_uniform(seed));
    if (style == VALUES_DISTANT_ROWS)
        return value * (row % 2 ? 1e12 : 1e-12);
    return style == VALUES_DOUBLES ? value : (float)value;
}

void draw_values(Csr *a, ValueStyle style, uint64_t seed) {
    const int parts = precision_parts(csr_precision(a));
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = parts * a->row_start[row]; k < parts * a->row_start[row + 1]; k++)
            a->value[k] = draw_value(style, row, &seed);
    if (style == VALUES_ONE_DOUBLE && a->nnz > 0)
        a->value[draw_below(&seed, csr_value_count(a))] = 1.0 / 3;
}

Csr sample_matrix(const MatrixSample *sample) {
    int32_t rows = 0;
    int64_t room = 0;
    for (int i = 0; i < MAX_ROW_RUNS; i++) {
        rows += sample->runs[i].count;
        room += (int64_t)sample->runs[i].count * sample->runs[i].longest;
    }
    Csr a;
    Error error = {0};
    const Csr shape = {rows, sample->columns ? sample->columns : rows, room,
                       .is_complex = sample->is_complex};
    CHECK(csr_alloc_like(&a, shape, &error));

    uint64_t seed = sample->seed;
    int32_t row = 0;
    a.row_start[0] = 0;
    for (const RowRun *run = sample->runs; run < sample->runs + MAX_ROW_RUNS; run++) {
        for (int i = 0; i < run->count; i++, row++) {
            a.row_start[row + 1] =
                a.row_start[row] + run->shortest + draw_below(&seed, run->longest - run->shortest + 1);
            draw_columns(&a, row, sample->column_style, &seed);
        }
    }
    a.nnz = a.row_start[rows];
    draw_values(&a, sample->value_style, seed);
    return a;
}
