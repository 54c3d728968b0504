// Times products.
#pragma once

#include "spmv/operator.h"
#include "spmv/reference.h"

BEGIN_C

// Sorts `values`.
double median_of(double *values, int count);

// Seconds for one call of `work`, after a warm-up: the median of several runs of many calls. On the GPU the
// calls are replayed from a graph, so `work` must be fit for capture. NaN on failure.
double time_work(Device *device, void (*work)(void *context), void *context);

typedef struct {
    double seconds; // for y = Ax
    ProductVerdict verdict;
} TimedProduct;

// Times the operator with a seeded x, and judges its y against `a`, which is on the host.
TimedProduct time_product(Operator *op, const Csr *a);

// What one product moves, x and y included: in plain CSR, which is the classic basis for GB/s.
double csr_product_bytes(const Csr *a, Precision precision);

// The sequential CSR product on the host, with values and vectors in `precision`.
double time_sequential_product(const Csr *a, Precision precision, Error *error);

END_C
