// Finds the unknowns that belong to one node of a mesh, from the pattern of a matrix on the device.
#pragma once

#include "matrices/node_pattern.h"
#include "precond/amg/blocks.h"

struct Halo;

enum { LARGEST_FOUND_NODE = 6 };

// A `size` of 0 is found from the matrix, and is 1 where that shows no nodes.
Nodes nodes_find(Device *device, const Csr *a, int size);
void nodes_free(Device *device, Nodes *nodes);

// The same among a rank's own rows, unless `halo` is NULL. All ranks get one size. A node that a border cuts
// becomes two that lack some unknowns or, where the rows don't show that, every row becomes a node.
Nodes nodes_find_on_ranks(Device *device, const Csr *a, const struct Halo *halo, int size);

// Gives the nodes' pattern the values of `a`, with zeros for the entries that it lacks. Uses up `a`.
void take_node_values(Device *device, Csr *a, const Nodes *nodes, BlockCsr *blocks);
