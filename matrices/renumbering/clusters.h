// Orders the nodes of a graph by a hierarchy of compact clusters, much as a space-filling curve orders
// points.
#pragma once

#include "matrices/csr.h"
#include "matrices/node_pattern.h"

// Returns the old node at each new place, on the device, and the same on any device. Never waits.
int32_t *order_by_clusters(Device *device, const Csr *a, const Nodes *nodes);
