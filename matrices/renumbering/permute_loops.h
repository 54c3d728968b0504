#pragma once

#include "matrices/renumbering.h"
#include "matrices/search.h"
#include "runtime/lanes.h"

typedef struct {
    Renumbering order;
    Nodes nodes;
    int32_t *first_new_row; // of each new node, where nodes are uneven
} NodeExpansion;

LOOP(measure_moved_nodes, NodeExpansion) {
    const int32_t *first_row = a.nodes.first_row + a.order.old_node[i];
    a.first_new_row[i] = first_row[1] - first_row[0];
}

LOOP(list_rows_of_moved_nodes, NodeExpansion) {
    const int32_t node = a.order.old_node[i], *first_row = a.nodes.first_row;
    const int32_t from = first_row ? first_row[node] : node * a.nodes.size;
    const int32_t to = a.first_new_row ? a.first_new_row[i] : (int32_t)i * a.nodes.size;
    const int32_t rows = first_row ? first_row[node + 1] - from : a.nodes.size;
    for (int32_t p = 0; p < rows; p++) {
        a.order.old_row[to + p] = from + p;
        a.order.new_row[from + p] = to + p;
    }
}

// Without `new_column`, only the values move.
typedef struct {
    Renumbering order;
    Csr from, to;
    int32_t *new_column; // of each old entry
    int lanes, node_size;
} MatrixMove;

// It has a turn more than there are rows.
LOOP(measure_moved_rows, MatrixMove) {
    a.to.row_start[i] = i < a.from.rows ? length_of_row(&a.from, a.order.old_row[i]) : 0;
}

LOOP(locate_moved_rows, MatrixMove) {
    a.order.new_start[i] = a.to.row_start[a.order.new_row[i]];
}

LOOP(renumber_columns, MatrixMove) {
    a.new_column[i] = a.order.new_row[a.from.column[i]];
}

LOOP_FUNCTION int count_lower_columns(const int32_t *columns, int length, int stride, int32_t column) {
    int lower = 0;
#ifndef __CUDACC__
#pragma omp simd reduction(+ : lower)
#endif
    for (int k = 0; k < length; k += stride)
        lower += columns[k] < column;
    return lower;
}

// An entry's rank is the number of lower columns in its row. Blocks of consecutive columns are ranked whole.
LOOP(rank_moved_entries, MatrixMove) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t start = a.order.old_start[lane.row];
    const int length = (int)(a.order.old_start[lane.row + 1] - start), size = a.node_size;
    const int32_t *columns = a.new_column + start;
    uint16_t *rank = a.order.rank + start;
    int broken = size == 1 || length % size != 0;
    for (int k = lane.index * size; k < length && !broken; k += lane.count * size)
        for (int p = 1; p < size; p++)
            broken |= columns[k + p] != columns[k] + p;
    if (size == 1 || lanes_max(lane, broken)) {
        for (int k = lane.index; k < length; k += lane.count)
            rank[k] = (uint16_t)count_lower_columns(columns, length, 1, columns[k]);
        return;
    }
    for (int k = lane.index * size; k < length; k += lane.count * size) {
        const int first = size * count_lower_columns(columns, length, size, columns[k]);
        for (int p = 0; p < size; p++)
            rank[k + p] = (uint16_t)(first + p);
    }
}

LOOP(move_ranked_entries, MatrixMove) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t start = a.order.new_start[lane.row], end = a.order.old_start[lane.row + 1];
    for (int64_t k = a.order.old_start[lane.row] + lane.index; k < end; k += lane.count) {
        const int64_t place = start + a.order.rank[k];
        for (int part = 0; part <= a.order.is_complex; part++) // a caller's pairs may be aligned as doubles
            a.to.value[(place << a.order.is_complex) + part] = a.from.value[(k << a.order.is_complex) + part];
        if (a.new_column)
            a.to.column[place] = a.new_column[k];
    }
}

// Entries move in runs of `run`.
typedef struct {
    const int32_t *source;
    const double *from;
    double *to;
    int run;
} VectorMove;

LOOP(move_vector_entries, VectorMove) {
    a.to[i] = a.from[a.run == 1 ? a.source[i] : (int64_t)a.source[i / a.run] * a.run + i % a.run];
}

typedef struct {
    const int32_t *old_row;
    RowFacts from, to;
} RowFactsMove;

LOOP(move_row_facts, RowFactsMove) {
    if (a.from.traits && a.to.traits)
        a.to.traits[i] = a.from.traits[a.old_row[i]];
    if (a.from.largest && a.to.largest)
        a.to.largest[i] = a.from.largest[a.old_row[i]];
}
