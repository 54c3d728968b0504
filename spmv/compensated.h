// Sums of products as if in twice the precision, with a bound on what even that loses. For residuals.
#pragma once

#include <float.h>
#include <math.h>

#include "runtime/portable.h"

// The exact value is within DBL_EPSILON * slack of sum + lost. All zeros is the empty sum.
typedef struct {
    double sum, lost, slack;
} Compensated;

PORTABLE Compensated compensated_product(double value, double x) {
#ifdef __CUDA_ARCH__
    const double term = __dmul_rn(value, x); // which nvcc never fuses into a sum
#else
    const double term = value * x;
#endif
    const bool error_underflows = fabs(term) < 0x1p-968 && value != 0 && x != 0;
    const Compensated product = {term, fma(value, x, -term), error_underflows ? DBL_MIN : 0};
    return product;
}

// Knuth's two-sum gives the error of the first addition exactly. Only the two that follow it round.
PORTABLE Compensated compensated_add(Compensated a, Compensated b) {
    const double sum = a.sum + b.sum, part = sum - a.sum;
    const double fresh = b.lost + ((a.sum - (sum - part)) + (b.sum - part)), lost = a.lost + fresh;
    const Compensated total = {sum, lost, a.slack + (b.slack + fabs(fresh) + fabs(lost))};
    return total;
}

// b less a row of Ax. Any doubt that matters moves it away from 0, so that it never flatters.
PORTABLE double compensated_residual(double b, Compensated row) {
    const Compensated minus_b = {-b, 0, 0}, total = compensated_add(minus_b, row);
    const double residual = -(total.sum + total.lost), doubt = DBL_EPSILON * total.slack;
    return doubt > 0x1p-44 * fabs(residual) ? residual + copysign(doubt, residual) : residual;
}

// The vectors of r = b - Ax, on the device.
typedef struct {
    const double *b, *x;
    double *r;

    // Unless these are NULL, some rows of Ax have been begun elsewhere. The first counts those before each
    // row.
    const int32_t *begun_before;
    const Compensated *begun;
} Residual;

PORTABLE void finish_residual(Residual residual, int64_t row, Compensated sum) {
    if (residual.begun && residual.begun_before[row + 1] > residual.begun_before[row])
        sum = compensated_add(sum, residual.begun[residual.begun_before[row]]);
    residual.r[row] = compensated_residual(residual.b[row], sum);
}

// What a stretch of entries leaves unfinished.
typedef struct {
    int32_t head_row; // the first row that ends in it, or -1
    Compensated head; // its part of that row
    Compensated open; // its part of the row that goes on after it
} StretchEnds;

// Finishes the head row of one stretch, once all the stretches are summed.
PORTABLE void join_stretches(const StretchEnds *ends, int64_t stretch, Residual residual) {
    const int32_t row = ends[stretch].head_row;
    if (row < 0)
        return;
    Compensated total = ends[stretch].head;
    for (int64_t earlier = stretch - 1; earlier >= 0; earlier--) {
        total = compensated_add(total, ends[earlier].open);
        if (ends[earlier].head_row >= 0)
            break;
    }
    finish_residual(residual, row, total);
}
