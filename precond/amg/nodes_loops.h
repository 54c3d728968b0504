#pragma once

#include <math.h>

#include "precond/amg/nodes.h"
#include "runtime/lanes.h"

// The sample is so many windows of consecutive rows. A window holds whole nodes of every size, and reaches up
// to MOST_REACH are tried on it.
enum { WINDOWS = 64, WINDOW_ROWS = 60, MOST_REACH = 2 };

// A longer run of like rows is no sign of nodes.
enum { LONGEST_RUN = 60 };

// Of the magnitudes off the diagonal.
#define UNBALANCED_SHARE 0.05

typedef struct {
    uint8_t continues[MOST_REACH + 1]; // as continues_node() says, for each reach
    uint8_t shifted; // its columns are those of the row before, plus one, as in a scalar stencil
    uint8_t balanced[LARGEST_FOUND_NODE + 1]; // for each size
    int32_t entries;
    int32_t blocks[LARGEST_FOUND_NODE + 1]; // for each size at which the row would begin a node
} SampledRow;

typedef struct {
    Csr matrix;
    Nodes nodes;
    int reach;
    SampledRow *sample;
    uint8_t *continues;
    int32_t *begun; // nodes before each row
    BlockCsr blocks;
    int lanes; // that share a row
} NodeSearch;

LOOP_FUNCTION bool columns_are_near(const Csr *a, int64_t row, int64_t other, int reach) {
    int64_t at = a->row_start[other];
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
        while (at < a->row_start[other + 1] && a->column[at] < a->column[k] - reach)
            at++;
        if (at == a->row_start[other + 1] || a->column[at] - reach > a->column[k])
            return false;
    }
    return true;
}

// The rows of a node have the same columns or, where exact zeros were dropped, columns in the same nodes.
LOOP_FUNCTION bool continues_node(const Csr *a, int64_t row, int reach) {
    return row > 0 && length_of_row(a, row) <= LONGEST_NODE_ROW &&
           length_of_row(a, row - 1) <= LONGEST_NODE_ROW && columns_are_near(a, row, row - 1, reach) &&
           columns_are_near(a, row - 1, row, reach);
}

LOOP_FUNCTION bool shifts_row_before(const Csr *a, int64_t row) {
    const int64_t length = length_of_row(a, row);
    bool shifted = row > 0 && length <= LONGEST_NODE_ROW && length == length_of_row(a, row - 1);
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1] && shifted; k++)
        shifted = a->column[k] == a->column[k - length] + 1;
    return shifted;
}

// Whether the row's couplings to each other component nearly cancel, so that translations are near-null
// vectors. Where its blocks are `full`, components are counted along the row, since unknowns may be taken out
// elsewhere.
LOOP_FUNCTION bool is_balanced(const Csr *a, int64_t row, int size, bool full) {
    double sum[LARGEST_FOUND_NODE] = {0}, magnitudes = 0, unbalanced = 0;
    int own = 0;
    const int64_t first = a->row_start[row], end = min64(a->row_start[row + 1], first + LONGEST_NODE_ROW);
    for (int64_t k = first; k < end; k++) {
        const int component = (int)((full ? k - first : a->column[k]) % size);
        sum[component] += a->value[k];
        magnitudes += a->column[k] == row ? 0 : fabs(a->value[k]);
        own = a->column[k] == row ? component : own;
    }
    for (int component = 0; component < size; component++)
        unbalanced += component == own ? 0 : fabs(sum[component]);
    return unbalanced <= UNBALANCED_SHARE * magnitudes;
}

// A turn for each sampled row and each thing to find out about it.
LOOP(amg_sample_rows, NodeSearch) {
    const int64_t place = i % (WINDOWS * WINDOW_ROWS), windows = a.matrix.rows / WINDOW_ROWS;
    const int64_t row = place / WINDOW_ROWS * windows / WINDOWS * WINDOW_ROWS + place % WINDOW_ROWS;
    const int task = (int)(i / (WINDOWS * WINDOW_ROWS)), size = task - MOST_REACH + 1;
    if (task <= MOST_REACH) {
        a.sample[place].continues[task] = continues_node(&a.matrix, row, task);
        if (task == 0) {
            a.sample[place].entries = (int32_t)min64(length_of_row(&a.matrix, row), LONGEST_NODE_ROW);
            a.sample[place].shifted = shifts_row_before(&a.matrix, row);
        }
        return;
    }
    a.sample[place].balanced[size] =
        is_balanced(&a.matrix, row, size, false) || is_balanced(&a.matrix, row, size, true);
    if (row % size == 0) {
        const Nodes even = {size, 0, NULL, NULL};
        const bool has_hub = a.matrix.row_start[row + size] - a.matrix.row_start[row] > LONGEST_NODE_ROW;
        a.sample[place].blocks[size] =
            has_hub ? LONGEST_NODE_ROW : (int32_t)merge_node_columns(&a.matrix, even, row / size, NULL);
    }
}

// Most rows that continue a node repeat the columns before them, which lanes can compare side by side.
LOOP(amg_relate_rows, NodeSearch) {
    const Lane lane = lane_of(i, a.lanes);
    const int64_t row = lane.row, length = length_of_row(&a.matrix, row);
    const bool alike = row > 0 && length <= LONGEST_NODE_ROW && length == length_of_row(&a.matrix, row - 1);
    const int32_t *column = a.matrix.column + a.matrix.row_start[row];
    int differs = !alike;
    for (int64_t k = lane.index; k < length && !differs; k += lane.count)
        differs = column[k] != column[k - length];
    differs = lanes_max(lane, differs);
    if (lane.index == 0)
        a.continues[row] = !differs || (a.reach > 0 && continues_node(&a.matrix, row, a.reach));
}

// A run of like rows is cut into whole nodes. Counts, in begun[rows + 1], the whole runs that begin at no
// multiple of the size.
LOOP(amg_mark_nodes, NodeSearch) {
    int before = 0, length = 1;
    while (before < LONGEST_RUN && a.continues[i - before])
        before++;
    while (length <= a.nodes.size && i + length < a.matrix.rows && a.continues[i + length])
        length++;
    a.begun[i] = before % a.nodes.size == 0;
    if (before == 0 && length == a.nodes.size && i % a.nodes.size != 0)
        atomic_add32(a.begun + a.matrix.rows + 1, 1);
}

// It has a turn more than there are rows.
LOOP(amg_list_nodes, NodeSearch) {
    if (i == a.matrix.rows || a.begun[i + 1] > a.begun[i])
        a.nodes.first_row[a.begun[i]] = (int32_t)i;
}

// A row's couplings to whole nodes sum to the most in its own component, since a translation is nearly a null
// vector. `later` rows of the node still need a component above the one returned.
LOOP_FUNCTION int component_of_row(const NodeSearch a, int64_t row, int lowest, int later) {
    double pull[MOST_NODE_SIZE] = {0};
    const double sign = entry_at(&a.matrix, row, row) < 0 ? 1 : -1;
    for (int64_t k = a.matrix.row_start[row]; k < a.matrix.row_start[row + 1]; k++) {
        const int32_t column = a.matrix.column[k];
        if (column >= a.matrix.rows) // the ghosts' nodes aren't known yet
            break;
        const int32_t node = a.begun[column + 1] - 1;
        if (a.nodes.first_row[node + 1] - a.nodes.first_row[node] == a.nodes.size)
            pull[column - a.nodes.first_row[node]] += sign * a.matrix.value[k];
    }
    int best = lowest;
    for (int component = lowest; component < a.nodes.size - later; component++)
        best = pull[component] > pull[best] ? component : best;
    return best;
}

LOOP(amg_assign_slots, NodeSearch) {
    const int32_t first = a.nodes.first_row[i], rows = a.nodes.first_row[i + 1] - first;
    for (int p = 0, component = -1; p < rows; p++) {
        component = rows == a.nodes.size ? p : component_of_row(a, first + p, component + 1, rows - 1 - p);
        a.nodes.slot[first + p] = (int32_t)i * a.nodes.size + component;
    }
}

LOOP(amg_scatter_node_values, NodeSearch) {
    const int size = a.nodes.size;
    const Lane lane = lane_of(i, a.lanes);
    const int32_t row = (int32_t)lane.row, slot = slot_of_row(a.nodes, row);
    const int32_t *columns = a.blocks.csr.column + a.blocks.csr.row_start[slot / size];
    double *to = a.blocks.csr.value + block_row_start(&a.blocks, slot / size, slot % size);
    for (int64_t k = a.matrix.row_start[row] + lane.index, at = 0; k < a.matrix.row_start[row + 1];
         k += lane.count) {
        const int32_t column = slot_of_row(a.nodes, a.matrix.column[k]);
        while (columns[at] < column / size)
            at++;
        to[at * size + column % size] = a.matrix.value[k];
    }
}
