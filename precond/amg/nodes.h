// Finds the unknowns that belong to one node of a mesh, from the pattern of a matrix on the device.
#pragma once

#include "precond/amg/blocks.h"

enum { LARGEST_FOUND_NODE = 6, MOST_NODE_SIZE = 12 };

// Node k has the slots from k * size on, one for each component. A node whose unknowns were partly taken out
// leaves some of them empty.
typedef struct {
    int size;
    int32_t count;
    int32_t *slot;      // of each row, on the device; NULL where row i has slot i
    int32_t *first_row; // of each node, and then the rows; NULL likewise
} Nodes;

// A `size` of 0 is found from the matrix, and is 1 where that shows no nodes.
Nodes nodes_find(Device *device, const Csr *a, int size);
void nodes_free(Device *device, Nodes *nodes);

// The pattern of the nodes' blocks, without values.
BlockCsr node_pattern(Device *device, const Csr *a, const Nodes *nodes);

// Gives that pattern the values of `a`, with zeros for the entries that it lacks. Uses up `a`.
void take_node_values(Device *device, Csr *a, const Nodes *nodes, BlockCsr *blocks);
