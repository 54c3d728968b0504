// The product with several vectors at once, on one reading of the matrix. The vectors are interleaved: entry
// i of column c is at (i << width_bits) + c. docs/csr5.md describes the tiles.
#pragma once

#include "spmv/operator.h"

BEGIN_C

// A GPU takes from 4 to 16 columns, and a CPU the 4 of one SIMD register.
enum { LEAST_WIDTH_BITS = 2, MOST_WIDTH_BITS = 4, MOST_WIDTH = 1 << MOST_WIDTH_BITS };

static inline int most_width_bits(const Device *device) {
    return device->is_gpu ? MOST_WIDTH_BITS : LEAST_WIDTH_BITS;
}

// A copy of the CSR5 operator `a`, for such vectors. A product's `scale` still has one entry for each row,
// and it takes no sums. NULL on failure, and for NULL.
Operator *operator_for_columns(Operator *a, int width_bits);

END_C
