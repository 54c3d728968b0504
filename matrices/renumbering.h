// A new order for the unknowns of a square matrix on a device.
#pragma once

#include "matrices/csr.h"

BEGIN_C

// The arrays are on the device, and NULL where the caller's order stays.
typedef struct {
    int32_t *old_row; // of each new row
} Renumbering;

void renumbering_free(Device *device, Renumbering *renumbering);

END_C
