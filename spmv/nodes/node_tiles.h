// CSR5 for unknowns that come in nodes, on either device.
#pragma once

#include "spmv/operator.h"

// The node size that the options ask for, or that pays for this matrix, or 1.
int node_size_for(Device *device, const Csr *a, const OperatorOptions *options);

// Whether a matrix with such nodes should be tried as one triangle.
bool triangle_is_worth_trying(const Device *device, const Csr *a, const OperatorOptions *options);

// With `adopt` it uses up `a`, as csr5_adopt() does. Where its rows are too long for nodes, it returns NULL
// with no error and leaves `a` as it was. Only for several columns may `size` be 1, and rows have any length.
Operator *node_tiles_create(Device *device, Csr *a, bool adopt, int size, const OperatorOptions *options);
