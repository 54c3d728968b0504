// The GPU's part of multiply_values().
#pragma once

#include "precond/amg/blocks.h"

BEGIN_C

void multiply_values_on_gpu(Device *device, const BlockCsr *left, const BlockCsr *right,
                            const BlockCsr *product);

END_C
