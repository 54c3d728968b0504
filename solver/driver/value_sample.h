// Tells cheaply whether new values still fit the facts that a full inspection found. It reads every diagonal
// entry, and a sample of the pairs of mirror entries, which for a small matrix is all of them.
#pragma once

#include "matrices/inspect.h"

typedef struct ValueSample ValueSample;

// From the matrix that was inspected. Fit only to be destroyed after a failure.
ValueSample *value_sample_create(Device *device, const Csr *a, const CsrFacts *facts, RowFacts rows);
void value_sample_destroy(Device *device, ValueSample *sample);

// `values` are in CSR order, and `diagonal` is theirs. It brings the boundary rows' sizes up to date, and
// waits.
bool value_sample_agrees(Device *device, const ValueSample *sample, const double *values, double *diagonal);
