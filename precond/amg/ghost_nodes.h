// The nodes of a rank's ghosts on level 0, where the caller's halo may hold only some of their unknowns.
#pragma once

#include "precond/amg/ghosts.h"
#include "precond/amg/nodes.h"

// Returns the halo of the nodes, for the `halo` of a matrix's columns. The ghost nodes are to have whole runs
// of columns after the rank's own: `ghost_column` gets, on the device, the new column of each of its ghosts,
// and the arrays of `nodes` grow to cover them. Collective.
Halo *ghost_nodes_find(const Halo *halo, Nodes *nodes, int32_t **ghost_column);
