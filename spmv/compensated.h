// Sums of products as if in twice the precision, with a bound on what even that loses. For residuals.
#pragma once

#include <float.h>
#include <math.h>

#include "runtime/complex_number.h"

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

// The real part of a complex product, or with `part` 1 the imaginary one, as a sum of two real products.
PORTABLE Compensated compensated_part(Complex value, Complex x, int part) {
    return compensated_add(
        compensated_product(real_part(value), part ? imaginary_part(x) : real_part(x)),
        compensated_product(imaginary_part(value), part ? real_part(x) : -imaginary_part(x)));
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

    // operator_residual() sets these. It takes a complex residual as two real ones, a part at a time.
    bool is_complex;
    int part;
} Residual;

// What values[entry] adds to its row of Ax.
PORTABLE Compensated residual_term(Residual residual, const double *values, int64_t entry, int32_t column) {
    return residual.is_complex ? compensated_part(((const Complex *)values)[entry],
                                                  ((const Complex *)residual.x)[column], residual.part)
                               : compensated_product(values[entry], residual.x[column]);
}

PORTABLE void finish_residual(Residual residual, int64_t row, Compensated sum) {
    if (residual.begun && residual.begun_before[row + 1] > residual.begun_before[row])
        sum = compensated_add(sum, residual.begun[residual.begun_before[row]]);
    const int64_t i = residual.is_complex ? 2 * row + residual.part : row;
    residual.r[i] = compensated_residual(residual.b[i], sum);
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
