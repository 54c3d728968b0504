// The pattern of a matrix's blocks, where its unknowns come in nodes.
#pragma once

#include "matrices/search.h"

BEGIN_C

// A longer row belongs to a constraint or a hub, and to no node of a mesh.
enum { MOST_NODE_SIZE = 12, LONGEST_NODE_ROW = 4096 };

// Node k has the slots from k * size on, one for each component. A node whose unknowns were partly taken out
// leaves some of them empty.
typedef struct {
    int size;
    int32_t count;
    int32_t *slot;      // of each row, on the device; NULL where row i has slot i
    int32_t *first_row; // of each node, and then the rows; NULL likewise
} Nodes;

PORTABLE int64_t first_row_of_node(const Nodes nodes, int64_t node) {
    return nodes.first_row ? nodes.first_row[node] : node * nodes.size;
}

PORTABLE int32_t slot_of_row(const Nodes nodes, int32_t row) {
    return nodes.slot ? nodes.slot[row] : row;
}

// Merges the columns of a node's rows, and writes their nodes unless `to` is NULL. Returns how many there
// are.
PORTABLE int64_t merge_node_columns(const Csr *a, const Nodes nodes, int64_t node, int32_t *to) {
    const int64_t first = first_row_of_node(nodes, node), rows = first_row_of_node(nodes, node + 1) - first;
    int64_t at[MOST_NODE_SIZE], count = 0;
    for (int p = 0; p < rows; p++)
        at[p] = a->row_start[first + p];
    for (;; count++) {
        int32_t least = INT32_MAX;
        for (int p = 0; p < rows; p++)
            least =
                at[p] < a->row_start[first + p + 1] && a->column[at[p]] < least ? a->column[at[p]] : least;
        if (least == INT32_MAX)
            return count;
        const int32_t neighbour = slot_of_row(nodes, least) / nodes.size;
        const int64_t beyond = first_row_of_node(nodes, neighbour + 1);
        for (int p = 0; p < rows; p++)
            while (at[p] < a->row_start[first + p + 1] && a->column[at[p]] < beyond)
                at[p]++;
        if (to)
            to[count] = neighbour;
    }
}

// A matrix without values, on the device like `a`. It is zeroed on failure, and where a node's rows
// average more than `longest_row` entries. Evenly spaced nodes may cut a matrix that isn't square.
Csr node_pattern(Device *device, const Csr *a, const Nodes *nodes, int64_t longest_row);

END_C
