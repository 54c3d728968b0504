// Finds the factors by which the rows of a symmetric matrix were scaled, or given the other sign.
#pragma once

#include "matrices/halo.h"

// Returns, on the device, the scales that undo those factors, or NULL where no scales make `a` much more
// symmetric. `symmetric` tells whether they leave no row skewed. `halo` may be NULL.
double *symmetrising_scales(Device *device, const Csr *a, const Halo *halo, bool *symmetric);

// Multiplies each row by its scale, unless `scales` is NULL, and by `factor`.
void scale_rows(Device *device, const Csr *a, const double *scales, double factor);
