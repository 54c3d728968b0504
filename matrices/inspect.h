// What a solver needs to know about a matrix before it chooses a method.
#pragma once

#include "matrices/csr.h"

BEGIN_C

// Rows and columns count from 0, and -1 stands for none.
typedef struct {
    bool symmetric;                      // square, and equal to its transpose up to rounding
    int32_t unequal_row, unequal_column; // the first entry that differs from its mirror image
    double unequal_value, unequal_mirror;
    int32_t positive_diagonals, negative_diagonals, zero_diagonals; // an absent entry counts as zero
    int32_t first_zero_diagonal;
    int32_t dominant_rows; // |a_ii| is at least the sum of the row's other magnitudes, up to rounding
    int32_t empty_rows;    // no entry but zeros
    int32_t first_empty_row;
    int64_t longest_row, longest_column; // in stored entries
    double largest_magnitude;
} CsrFacts;

// As that of a definite or semidefinite matrix is. Empty rows, such as a graph's lone nodes, don't count.
static inline bool diagonal_is_one_signed(const CsrFacts *facts) {
    return (facts->positive_diagonals == 0 || facts->negative_diagonals == 0) &&
           facts->zero_diagonals == facts->empty_rows;
}

// The arrays of `a` are on the device. The facts are the same on every device and for any thread count.
bool csr_inspect(Device *device, const Csr *a, CsrFacts *facts);

END_C
