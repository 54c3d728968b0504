// CSR5 on the host's threads.
#pragma once

#include "spmv/operator.h"

// As csr5_adopt() if `adopt`, otherwise as csr5_create().
Operator *csr5_cpu_create(Device *device, Csr *a, bool adopt, const OperatorOptions *options);

const int *csr5_cpu_sigmas(void);

typedef enum { SIMD_PORTABLE, SIMD_AVX2, SIMD_KINDS } Simd;

// Overrides the instruction set chosen at creation. Returns false if this processor lacks it.
bool csr5_cpu_use_simd(Operator *a, Simd simd);
