// CSR5 on the GPU.
#pragma once

#include "spmv/operator.h"

BEGIN_C

// A lane's registers hold half as many complex entries.
#define REAL_SIGMAS 4, 8, 10, 14, 16
#define COMPLEX_SIGMAS 4, 7, 8

// With `adopt` it uses up `a`, as csr5_adopt() does.
Operator *csr5_gpu_create(Device *device, Csr *a, bool adopt, const OperatorOptions *options);

END_C
