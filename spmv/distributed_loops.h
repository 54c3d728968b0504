#pragma once

#include "matrices/search.h"
#include "runtime/lanes.h"
#include "spmv/operator.h"

// Boundary rows are those with an entry in a ghost's column. Such entries end their row.
typedef struct {
    int32_t own_columns;
    int64_t *whole_start;     // of each row, among all of the rank's entries
    int32_t *boundary_before; // for each row, and one more
    int32_t *boundary_row;
    Csr boundary; // only those rows, and only those entries
} BoundarySplit;

// Where `whole` has no columns, only values are split.
typedef struct {
    BoundarySplit split;
    Csr whole, local;
    int lanes;
} EntryMove;

LOOP_FUNCTION int64_t count_ghost_entries(const EntryMove *a, int64_t row) {
    return a->whole.row_start[row + 1] - entries_from(&a->whole, row, a->split.own_columns);
}

// These two have a turn more than there are rows.
LOOP(mark_boundary_rows, EntryMove) {
    a.split.boundary_before[i] = i < a.whole.rows && count_ghost_entries(&a, i) > 0;
}

LOOP(measure_boundary_rows, EntryMove) {
    const int32_t place = a.split.boundary_before[i];
    if (i == a.whole.rows) {
        a.split.boundary.row_start[place] = 0;
    } else if (a.split.boundary_before[i + 1] > place) {
        a.split.boundary_row[place] = (int32_t)i;
        a.split.boundary.row_start[place] = count_ghost_entries(&a, i);
    }
}

LOOP_FUNCTION int64_t boundary_start(const BoundarySplit *split, int64_t row) {
    return split->boundary.row_start[split->boundary_before[row]];
}

LOOP(locate_local_rows, EntryMove) {
    a.local.row_start[i] = a.split.whole_start[i] - boundary_start(&a.split, i);
}

// Where the entries of one row lie in the three matrices.
typedef struct {
    int64_t whole, local, boundary, local_length, length;
} RowPlaces;

LOOP_FUNCTION RowPlaces places_of_row(const BoundarySplit *split, int64_t row) {
    const int64_t whole = split->whole_start[row], boundary = boundary_start(split, row);
    const int64_t length = split->whole_start[row + 1] - whole;
    const RowPlaces places = {whole, whole - boundary, boundary,
                              length - (boundary_start(split, row + 1) - boundary), length};
    return places;
}

LOOP(split_boundary_entries, EntryMove) {
    const Lane lane = lane_of(i, a.lanes);
    const RowPlaces row = places_of_row(&a.split, lane.row);
    for (int64_t k = lane.index; k < row.length; k += lane.count) {
        const bool is_local = k < row.local_length;
        const Csr *part = is_local ? &a.local : &a.split.boundary;
        const int64_t place = is_local ? row.local + k : row.boundary + k - row.local_length;
        store_scalar(part->value, csr_precision(&a.whole), place, csr_value(&a.whole, row.whole + k));
        if (a.whole.column)
            part->column[place] = a.whole.column[row.whole + k] - (is_local ? 0 : a.split.own_columns);
    }
}

LOOP(join_boundary_entries, EntryMove) {
    const Lane lane = lane_of(i, a.lanes);
    const RowPlaces row = places_of_row(&a.split, lane.row);
    for (int64_t k = lane.index; k < row.length; k += lane.count) {
        const bool is_local = k < row.local_length;
        const Csr *part = is_local ? &a.local : &a.split.boundary;
        const int64_t place = is_local ? row.local + k : row.boundary + k - row.local_length;
        store_scalar(a.whole.value, csr_precision(&a.whole), row.whole + k, csr_value(part, place));
        a.whole.column[row.whole + k] = part->column[place] + (is_local ? 0 : a.split.own_columns);
    }
}

typedef struct {
    const int32_t *row;
    const void *part; // of each boundary row
    Precision precision;
    Product product;
    void *dot_with;
    double *sums; // of the boundary's part; NULL where none are taken
} BoundaryFinish;

LOOP(gather_boundary_weights, BoundaryFinish) {
    store_scalar(a.dot_with, a.precision, i, load_scalar(a.product.dot_with, a.precision, a.row[i]));
}

LOOP(finish_boundary_rows, BoundaryFinish) {
    if (a.product.skip && *a.product.skip)
        return;
    const int32_t row = a.row[i];
    if (a.precision == PRECISION_COMPLEX) {
        const Complex part = ((const Complex *)a.part)[i], *scale = (const Complex *)a.product.scale;
        ((Complex *)a.product.y)[row] += scale ? product_of(scale[row], part) : part;
    } else {
        const double scale = a.product.scale ? load_real(a.product.scale, a.precision, row) : 1;
        store_real(a.product.y, a.precision, row,
                   load_real(a.product.y, a.precision, row) + scale * load_real(a.part, a.precision, i));
    }
    for (int k = 0; i == 0 && a.sums && k < precision_parts(a.precision); k++)
        a.product.sums[k] += a.sums[k];
}

typedef struct {
    Csr boundary;
    Residual of_ghosts; // its x is theirs
    Compensated *sums;
} BoundarySums;

LOOP(sum_boundary_rows, BoundarySums) {
    Compensated sum = {0, 0, 0};
    for (int64_t k = a.boundary.row_start[i]; k < a.boundary.row_start[i + 1]; k++)
        sum = compensated_add(sum, residual_term(a.of_ghosts, a.boundary.value, k, a.boundary.column[k]));
    a.sums[i] = sum;
}
