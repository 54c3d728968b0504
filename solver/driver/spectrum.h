// Eigenvalue estimates from CG, whose coefficients define a Lanczos tridiagonal matrix.
#pragma once

#include "runtime/portable.h"

// The smallest and largest magnitudes among that matrix's eigenvalues, from `count` iterations.
// A beta of 0 marks a restart, which splits the matrix into independent blocks.
void lanczos_extremes(const float *alpha, const float *beta, int64_t count, double *smallest,
                      double *largest);
