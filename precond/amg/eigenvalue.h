// The largest eigenvalue of W A, for the smoother's weights W and a symmetric A.
#pragma once

#include "spmv/operator.h"

// An estimate from below, by a few steps of Lanczos's method with one wait, or on ranks one a step. 1 where
// the operator takes no sums.
double largest_eigenvalue(Operator *a, const void *weight);
