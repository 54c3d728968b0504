#pragma once

#include "runtime/loop.h"

typedef struct {
    double alpha, beta;
    const double *ax, *z;
    double *y;
    const int *skip;
} CallersProduct;

// y = alpha ax + beta z
LOOP(finish_callers_product, CallersProduct) {
    if (!a.skip || !*a.skip)
        a.y[i] = a.alpha * a.ax[i] + (a.beta == 0 ? 0 : a.beta * a.z[i]);
}
