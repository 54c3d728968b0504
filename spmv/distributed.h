// One rank's rows of a matrix, as two operators: one for the rank's own columns, and one for the ghosts.
#pragma once

#include "spmv/operator.h"

// As csr5_adopt() or csr5_create(), for options that have a halo.
Operator *distributed_create(Device *device, Csr *a, bool adopt, const OperatorOptions *options);

// The sums are then this rank's part.
bool distributed_takes_sums(const Operator *a, const Product *product);
