// Finds the unknowns that belong to one node of a mesh, from the pattern of a matrix on the device.
#pragma once

#include "matrices/node_pattern.h"
#include "precond/amg/blocks.h"

enum { LARGEST_FOUND_NODE = 6 };

// A `size` of 0 is found from the matrix, and is 1 where that shows no nodes.
Nodes nodes_find(Device *device, const Csr *a, int size);
void nodes_free(Device *device, Nodes *nodes);

// Gives the nodes' pattern the values of `a`, with zeros for the entries that it lacks. Uses up `a`.
void take_node_values(Device *device, Csr *a, const Nodes *nodes, BlockCsr *blocks);
