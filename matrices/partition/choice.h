// Decides whether rows should move to other ranks, and where. It follows from the pattern and the ranks'
// shares.
#pragma once

#include "matrices/partition/row_nodes.h"

// For free(): the new rank of each row and ghost. NULL on failure, and on all ranks where the rows should
// stay.
int32_t *choose_owners(HostRows rows, RowNodes nodes);
