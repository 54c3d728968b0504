// The words of a step, for the engines that hold a row's values in registers.
//
// Each word also notes what it touches. Running a step on a blank row thus gives masks that the compiler
// folds to constants, and an engine loads and stores no more than the step needs.
//
// The including engine defines Pack, the values that are handled together; PackSum, the same in double;
// Coefficient, what multiplies a Pack; and PACK_FMA(a, x, y), PACK_MULTIPLY(a, x), PACK_WIDEN(x) and
// ROW_FUNCTION. A complex one adds PACK_DOT(x, y, sign), which first multiplies x's imaginary part by `sign`.
#pragma once

#include "solver/methods/scalars.h"

#ifndef COMPLEX_ENGINE
#define PACK_DOT(x, y, sign) ((void)(sign), (x) * (y))
#endif

typedef struct {
    Pack value[MAX_VECTORS];
    PackSum sum[MAX_SUMS];
    Coefficient scalar[MAX_SCALARS];
    bool unconjugated;
    unsigned reads, writes, summed;
    unsigned only_kept; // of `reads`, what nothing but `keep` needs
} Row;

ROW_FUNCTION void note_read(Row *row, VectorId x) {
    row->reads |= (1U << x) & ~row->writes;
    row->only_kept &= ~(1U << x);
}

// y is made from u and v.
ROW_FUNCTION void note_update(Row *row, VectorId y, VectorId u, VectorId v) {
    note_read(row, u);
    note_read(row, v);
    row->writes |= 1U << y;
}

// y += a x
ROW_FUNCTION void axpy(Row *row, VectorId y, ScalarId a, VectorId x) {
    note_update(row, y, y, x);
    row->value[y] = PACK_FMA(row->scalar[a], row->value[x], row->value[y]);
}

// y -= a x
ROW_FUNCTION void axmy(Row *row, VectorId y, ScalarId a, VectorId x) {
    note_update(row, y, y, x);
    row->value[y] = PACK_FMA(-row->scalar[a], row->value[x], row->value[y]);
}

// y += x
ROW_FUNCTION void add(Row *row, VectorId y, VectorId x) {
    note_update(row, y, y, x);
    row->value[y] += row->value[x];
}

// y *= a
ROW_FUNCTION void scale(Row *row, VectorId y, ScalarId a) {
    note_update(row, y, y, y);
    row->value[y] = PACK_MULTIPLY(row->scalar[a], row->value[y]);
}

ROW_FUNCTION void copy(Row *row, VectorId y, VectorId x) {
    note_update(row, y, x, x);
    row->value[y] = row->value[x];
}

ROW_FUNCTION void zero(Row *row, VectorId y) {
    const Pack nothing = {0};
    row->writes |= 1U << y;
    row->value[y] = nothing;
}

// BEST = CORRECTION. Engines store BEST only where keep_now is set.
ROW_FUNCTION void keep(Row *row) {
    const unsigned needed = row->reads;
    copy(row, BEST, CORRECTION);
    row->only_kept |= row->reads & ~needed;
}

ROW_FUNCTION void add_products(Row *row, SumId sum, VectorId x, VectorId y, double sign) {
    note_read(row, x);
    note_read(row, y);
    row->summed |= 1U << sum;
    row->sum[sum] += PACK_DOT(PACK_WIDEN(row->value[x]), PACK_WIDEN(row->value[y]), sign);
}

// sum += x . y
ROW_FUNCTION void dot(Row *row, SumId sum, VectorId x, VectorId y) {
    add_products(row, sum, x, y, -1);
}

// The same, in the method's own bilinear form.
ROW_FUNCTION void form(Row *row, SumId sum, VectorId x, VectorId y) {
    add_products(row, sum, x, y, row->unconjugated ? 1 : -1);
}

// Takes all three sums, for total_norm().
ROW_FUNCTION void norm(Row *row, VectorId x) {
    const PackSum plain = PACK_WIDEN(row->value[x]);
    const PackSum down = plain * (1 / NORM_SHIFT), up = plain * NORM_SHIFT;
    note_read(row, x);
    row->summed |= 7U;
    row->sum[LOWERED_SQUARE] += PACK_DOT(down, down, -1);
    row->sum[PLAIN_SQUARE] += PACK_DOT(plain, plain, -1);
    row->sum[RAISED_SQUARE] += PACK_DOT(up, up, -1);
}

// z = inverse r
ROW_FUNCTION void apply_diagonal(Row *row, VectorId z, VectorId r, const Pack *inverse) {
    note_update(row, z, r, r);
    row->value[z] = PACK_MULTIPLY(*inverse, row->value[r]);
}
