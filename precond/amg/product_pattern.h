// The pattern of the product of two sparse matrices on a device. Each row is gathered in a hash table, once
// to measure it and once to fill it.
#pragma once

#include "precond/amg/blocks.h"

BEGIN_C

enum { LARGEST_TABLE_BITS = 12, EMPTY_SLOT = -1 };

typedef struct {
    Csr left, right;
    const int32_t *wanted; // unless NULL, rows where this is negative are left empty
    int64_t most_nonzeros;
} SparseProduct;

// Allocates the result, without values. Returns false, and leaves it zeroed, if the device fails or if the
// product is too dense: it has more than `most_nonzeros`, or a row that the largest table can't hold.
bool product_pattern(Device *device, const SparseProduct *job, Csr *result);
bool product_pattern_on_gpu(Device *device, const SparseProduct *job, Csr *result);

PORTABLE int table_capacity(int table_bits) {
    return 3 << (table_bits - 2);
}

PORTABLE int first_slot(int32_t column, int table_bits) {
    return (int)((uint32_t)column * 0x9e3779b1U >> (32 - table_bits));
}

PORTABLE bool row_is_wanted(const int32_t *wanted, int64_t row) {
    return !wanted || wanted[row] >= 0;
}

END_C
