// The real parts of a complex matrix, for what works on real values alone.
#pragma once

#include "matrices/csr.h"

BEGIN_C

// Returns them in CSR order, for device_free(), with the room that csr_device_alloc_like() gives values.
double *real_parts_of(Device *device, const Csr *a);

// Replaces the values of `a`, which is on the device, by them.
void keep_real_parts(Device *device, Csr *a);

END_C
