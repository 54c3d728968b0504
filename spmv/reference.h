// Judges a product against one in higher precision, row by row.
#pragma once

#include "matrices/csr.h"

BEGIN_C

typedef struct {
    long double sum;       // (Ax)_i
    long double magnitude; // (|A||x|)_i
    int64_t terms;
    long double allowance; // for an error that isn't rounding, as that of fixed point
} ReferenceRow;

void add_reference_term(ReferenceRow *row, long double term);

// `a` and `x` are on the host, and x is in the given precision. With complex values, `i` counts the
// parts of Ax, each of which is a real row of twice the length.
ReferenceRow reference_row(const Csr *a, int64_t i, Precision precision, const void *x);

// The error of `value` over the most that rounding can explain in any order of summation: above 1 is wrong.
double error_over_bound(ReferenceRow reference, Precision precision, double value);

typedef struct {
    int64_t wrong_rows;
    int32_t worst_row;
    double worst_error; // as error_over_bound() gives it
} ProductVerdict;

// Checks y = Ax, all on the host.
ProductVerdict judge_product(const Csr *a, Precision precision, const void *x, const void *y,
                             double allowance, int threads);

END_C
