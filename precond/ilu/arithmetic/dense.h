// Loops over dense columns. Each sum has a fixed order, so every instruction set gives the same bits.
#pragma once

#include "precond/ilu/arithmetic/value.h"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

typedef double FourDoubles __attribute__((vector_size(32), aligned(8), may_alias));
#define FOUR_AT(pointer) (*(FourDoubles *)(pointer))

enum { VALUES_IN_FOUR = 4 / VALUE_PARTS };

// y[begin..end) -= the sum of weight[c] times column c, for `count` columns that lie `stride` apart.
PORTABLE void subtract_columns(Value *y, const Value *columns, int64_t stride, const Value *weight,
                               int32_t count, int32_t begin, int32_t end) {
    int32_t c = 0;
    for (; c + 4 <= count; c += 4) {
        const Value *a0 = columns + c * stride, *a1 = a0 + stride, *a2 = a1 + stride, *a3 = a2 + stride;
        const Value w0 = weight[c], w1 = weight[c + 1], w2 = weight[c + 2], w3 = weight[c + 3];
#pragma omp simd
        for (int32_t i = begin; i < end; i++)
            y[i] -= (product_of(w0, a0[i]) + product_of(w1, a1[i])) +
                    (product_of(w2, a2[i]) + product_of(w3, a3[i]));
    }
    for (; c < count; c++) {
        const Value *a = columns + c * stride, w = weight[c];
#pragma omp simd
        for (int32_t i = begin; i < end; i++)
            y[i] -= product_of(w, a[i]);
    }
}

// Adds the products of the numbers in four doubles, each in its place.
PORTABLE void add_products(FourDoubles *sum, const Value *left, const Value *right) {
    const FourDoubles a = FOUR_AT(left), x = FOUR_AT(right);
    if (COMPLEX_FACTORS)
        *sum += a * (FourDoubles){x[0], x[0], x[2], x[2]} + (FourDoubles){a[1], a[0], a[3], a[2]} *
                                                                (FourDoubles){x[1], x[1], x[3], x[3]} *
                                                                (FourDoubles){-1, 1, -1, 1};
    else
        *sum += a * x;
}

// From the end down: the first entry of x is the one that was found last.
PORTABLE Value dense_dot(const Value *a, const Value *x, int32_t begin, int32_t end) {
    enum { STEP = 2 * VALUES_IN_FOUR };
    FourDoubles high = {0}, low = {0};
    for (; end - STEP > begin; end -= STEP) {
        add_products(&high, a + end - STEP / 2, x + end - STEP / 2);
        add_products(&low, a + end - STEP, x + end - STEP);
    }
    low += high;
    Value sum = COMPLEX_FACTORS ? complex_of(low[0] + low[2], low[1] + low[3])
                                : (low[0] + low[1]) + (low[2] + low[3]);
    while (end-- > begin)
        sum += product_of(a[end], x[end]);
    return sum;
}

enum { TILE_ROWS = 2 * VALUES_IN_FOUR, TILE_COLUMNS = VALUES_IN_FOUR };

// tile[j][i] = the sum over c of a[c stride + i] b[c][j]. The sums stay in registers. The two parts of a
// complex b have a sum each, so the loop is the real one.
PORTABLE void multiply_tile(const Value *a, int64_t stride, const Value *b, int32_t count,
                            Value tile[TILE_COLUMNS][TILE_ROWS]) {
    FourDoubles sum[4][2] = {{{0}}};
    for (int32_t c = 0; c < count; c++, a += stride, b += TILE_COLUMNS) {
        const FourDoubles low = FOUR_AT(a), high = FOUR_AT(a + VALUES_IN_FOUR);
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++) {
            sum[part][0] += low * ((const double *)b)[part];
            sum[part][1] += high * ((const double *)b)[part];
        }
    }
#pragma GCC unroll 8
    for (int k = 0; k < 2 * TILE_COLUMNS; k++) {
        const int j = k / 2, half = k % 2;
        FourDoubles total = sum[VALUE_PARTS * j][half];
        if (COMPLEX_FACTORS) {
            const FourDoubles s = sum[VALUE_PARTS * (j + 1) - 1][half];
            total += (FourDoubles){s[1], s[0], s[3], s[2]} * (FourDoubles){-1, 1, -1, 1};
        }
        FOUR_AT(tile[j] + half * VALUES_IN_FOUR) = total;
    }
}
