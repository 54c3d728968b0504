// An operator that has no entries, only a caller's function for its products.
#pragma once

#include "runtime/callback.h"
#include "spmv/operator.h"

// In double, or complex. `callback` outlives it. NULL on failure.
Operator *matrix_free_create(Device *device, const Callback *callback);
