// Loops over dense columns. Each sum has a fixed order, so every instruction set gives the same bits.
#pragma once

#include "runtime/portable.h"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

typedef double FourDoubles __attribute__((vector_size(32), aligned(8), may_alias));
#define FOUR_AT(pointer) (*(FourDoubles *)(pointer))

// y[begin..end) -= the sum of weight[c] times column c, for `count` columns that lie `stride` apart.
PORTABLE void subtract_columns(double *y, const double *columns, int64_t stride, const double *weight,
                               int32_t count, int32_t begin, int32_t end) {
    int32_t c = 0;
    for (; c + 4 <= count; c += 4) {
        const double *a0 = columns + c * stride, *a1 = a0 + stride, *a2 = a1 + stride, *a3 = a2 + stride;
        const double w0 = weight[c], w1 = weight[c + 1], w2 = weight[c + 2], w3 = weight[c + 3];
#pragma omp simd
        for (int32_t i = begin; i < end; i++)
            y[i] -= (w0 * a0[i] + w1 * a1[i]) + (w2 * a2[i] + w3 * a3[i]);
    }
    for (; c < count; c++) {
        const double *a = columns + c * stride, w = weight[c];
#pragma omp simd
        for (int32_t i = begin; i < end; i++)
            y[i] -= w * a[i];
    }
}

// From the end down: the first entry of x is the one that was found last.
PORTABLE double dense_dot(const double *a, const double *x, int32_t begin, int32_t end) {
    FourDoubles high = {0}, low = {0};
    for (; end - 8 > begin; end -= 8) {
        high += FOUR_AT(a + end - 4) * FOUR_AT(x + end - 4);
        low += FOUR_AT(a + end - 8) * FOUR_AT(x + end - 8);
    }
    low += high;
    double sum = (low[0] + low[1]) + (low[2] + low[3]);
    while (end-- > begin)
        sum += a[end] * x[end];
    return sum;
}

enum { TILE_ROWS = 8, TILE_COLUMNS = 4 };

// tile[j][i] = the sum over c of a[c stride + i] b[c][j]. The sums stay in registers.
PORTABLE void multiply_tile(const double *a, int64_t stride, const double (*b)[TILE_COLUMNS], int32_t count,
                            double tile[TILE_COLUMNS][TILE_ROWS]) {
    FourDoubles sum[TILE_COLUMNS][2] = {{{0}}};
    for (int32_t c = 0; c < count; c++, a += stride) {
        const FourDoubles low = FOUR_AT(a), high = FOUR_AT(a + 4);
#pragma GCC unroll 4
        for (int j = 0; j < TILE_COLUMNS; j++) {
            sum[j][0] += low * b[c][j];
            sum[j][1] += high * b[c][j];
        }
    }
#pragma GCC unroll 4
    for (int j = 0; j < TILE_COLUMNS; j++) {
        FOUR_AT(tile[j]) = sum[j][0];
        FOUR_AT(tile[j] + 4) = sum[j][1];
    }
}
