// Finding, inverting and applying the diagonal blocks of a matrix.
#pragma once

#include <math.h>

#include "matrices/search.h"
#include "precond/shapes.h"
#include "runtime/loop.h"

// How a row relates to the one before it.
enum { ROW_APART, ROW_COUPLED, ROW_TWIN };

typedef struct {
    Csr matrix;
    uint8_t *relation;
} RowRelations;

LOOP(relate_rows, RowRelations) {
    const Csr *m = &a.matrix;
    a.relation[i] = ROW_APART;
    if (i == 0)
        return;
    const int64_t length = m->row_start[i + 1] - m->row_start[i];
    bool twin = length > 0 && length == m->row_start[i] - m->row_start[i - 1];
    for (int64_t at = m->row_start[i]; twin && at < m->row_start[i + 1]; at++)
        twin = m->column[at] == m->column[at - length];
    if (twin)
        a.relation[i] = ROW_TWIN;
    else if (scalar_at(m, i, i - 1) != 0 || scalar_at(m, i - 1, i) != 0)
        a.relation[i] = ROW_COUPLED;
}

// Block b has the rows from first_row[b] to first_row[b + 1], and is stored by columns from first_entry[b].
typedef struct {
    int32_t *first_row, *block_of;
    int64_t *first_entry;
    void *inverse;
    Precision precision;
} BlockLayout;

typedef struct {
    Csr matrix;
    BlockLayout blocks;
    PreconditionerShape shape; // of each inverse
    double sign;               // of a definite one, and otherwise 1
    double negligible;         // a pivot below this, in a block scaled to 1, counts as zero
    double for_zero;           // stands for the inverse of a zero diagonal entry
    double *dense;             // scratch, laid out as the inverses are; may be the inverses themselves
    double *scales;            // scratch, two for each row
    int32_t *exchanged;        // scratch, one for each row
    int32_t *fallen_back;      // counts the blocks that were replaced by their diagonals
} BlockInversion;

// Each loop knows whether its precision is complex, so the imaginary parts of real blocks compile away.
LOOP_FUNCTION double magnitude_in(Precision precision, Complex z) {
    return precision == PRECISION_COMPLEX ? magnitude_of(z) : fabs(real_part(z));
}

LOOP_FUNCTION Complex product_in(Precision precision, Complex x, Complex y) {
    return precision == PRECISION_COMPLEX ? product_of(x, y) : complex_of(real_part(x) * real_part(y), 0);
}

LOOP_FUNCTION Complex reciprocal_in(Precision precision, Complex z) {
    return precision == PRECISION_COMPLEX ? ratio_of(complex_of(1, 0), z) : complex_of(1 / real_part(z), 0);
}

typedef struct {
    Precision precision;
    int size;
    int64_t first_row;
    double *entry; // by columns
    double *row_scale, *column_scale;
    int32_t *exchanged;
} DenseBlock;

LOOP_FUNCTION int block_at(const DenseBlock *b, int row, int column) {
    return column * b->size + row;
}

LOOP_FUNCTION Complex block_get(const DenseBlock *b, int row, int column) {
    return load_scalar(b->entry, b->precision, block_at(b, row, column));
}

LOOP_FUNCTION void block_set(const DenseBlock *b, int row, int column, Complex value) {
    store_scalar(b->entry, b->precision, block_at(b, row, column), value);
}

LOOP_FUNCTION void block_clear(const DenseBlock *b) {
    for (int k = 0; k < b->size * b->size; k++)
        store_scalar(b->entry, b->precision, k, 0);
}

LOOP_FUNCTION void block_load(const DenseBlock *b, const Csr *m) {
    block_clear(b);
    for (int i = 0; i < b->size; i++) {
        const int64_t row = b->first_row + i, end = entries_from(m, row, b->first_row + b->size);
        for (int64_t at = entries_from(m, row, b->first_row); at < end; at++)
            block_set(b, i, (int)(m->column[at] - b->first_row), load_scalar(m->value, b->precision, at));
    }
}

// Gives it the shape's symmetry exactly, from its lower triangle.
LOOP_FUNCTION void block_mirror(const DenseBlock *b, PreconditionerShape shape) {
    const bool hermitian = shape_is_hermitian(shape);
    for (int i = 0; shape != SHAPE_ANY && i < b->size; i++) {
        for (int j = 0; j < i; j++)
            block_set(b, j, i, hermitian ? conjugate(block_get(b, i, j)) : block_get(b, i, j));
        if (hermitian)
            block_set(b, i, i, real_part(block_get(b, i, i)));
    }
}

// Scales the row or column whose entries lie `stride` apart, so that the largest is 1. Returns the factor.
LOOP_FUNCTION double block_normalise(const DenseBlock *b, int first, int64_t stride) {
    const int64_t end = first + b->size * stride;
    double largest = 0;
    for (int64_t at = first; at < end; at += stride)
        largest = fmax(largest, magnitude_in(b->precision, load_scalar(b->entry, b->precision, at)));
    const double factor = largest > 0 ? 1 / largest : 1;
    for (int64_t at = first; at < end; at += stride)
        store_scalar(b->entry, b->precision, at, load_scalar(b->entry, b->precision, at) * factor);
    return factor;
}

LOOP_FUNCTION void block_equilibrate(const DenseBlock *b) {
    for (int i = 0; i < b->size; i++)
        b->row_scale[i] = block_normalise(b, block_at(b, i, 0), b->size);
    for (int j = 0; j < b->size; j++)
        b->column_scale[j] = block_normalise(b, block_at(b, 0, j), 1);
}

// Scales the lower triangle to a diagonal of 1, where its own diagonal has one sign.
LOOP_FUNCTION void block_scale_symmetrically(const DenseBlock *b) {
    const double sign = real_part(block_get(b, 0, 0)) < 0 ? -1 : 1;
    for (int i = 0; i < b->size; i++) {
        const double diagonal = fabs(real_part(block_get(b, i, i)));
        b->row_scale[i] = b->column_scale[i] = diagonal > 0 ? 1 / sqrt(diagonal) : 1;
        for (int j = 0; j <= i; j++)
            block_set(b, i, j, sign * block_get(b, i, j) * b->row_scale[i] * b->row_scale[j]);
    }
}

LOOP_FUNCTION void block_swap(const DenseBlock *b, int one, int other, int64_t stride) {
    for (int64_t at = 0; at < b->size * stride; at += stride) {
        const Complex kept = load_scalar(b->entry, b->precision, one + at);
        store_scalar(b->entry, b->precision, one + at, load_scalar(b->entry, b->precision, other + at));
        store_scalar(b->entry, b->precision, other + at, kept);
    }
}

// One step of Gauss-Jordan elimination in place.
LOOP_FUNCTION void block_eliminate(const DenseBlock *b, int k) {
    const Complex reciprocal = reciprocal_in(b->precision, block_get(b, k, k));
    for (int j = 0; j < b->size; j++) {
        if (j == k)
            continue;
        const Complex in_pivot_row = product_in(b->precision, block_get(b, k, j), reciprocal);
        for (int i = 0; i < b->size; i++)
            block_set(b, i, j,
                      block_get(b, i, j) - product_in(b->precision, block_get(b, i, k), in_pivot_row));
        block_set(b, k, j, in_pivot_row);
    }
    for (int i = 0; i < b->size; i++)
        block_set(b, i, k, product_in(b->precision, block_get(b, i, k), -reciprocal));
    block_set(b, k, k, reciprocal);
}

// A definite block needs no exchanges, and without them its pivots show that it is definite.
LOOP_FUNCTION bool block_invert(const DenseBlock *b, bool definite, double negligible) {
    for (int k = 0; k < b->size; k++) {
        int best = k;
        for (int i = k + 1; !definite && i < b->size; i++)
            if (magnitude_in(b->precision, block_get(b, i, k)) >
                magnitude_in(b->precision, block_get(b, best, k)))
                best = i;
        const Complex pivot = block_get(b, best, k);
        if (!((definite ? real_part(pivot) : magnitude_in(b->precision, pivot)) > negligible))
            return false;
        b->exchanged[k] = best;
        block_swap(b, block_at(b, k, 0), block_at(b, best, 0), b->size);
        block_eliminate(b, k);
    }
    for (int k = b->size - 1; k >= 0; k--)
        block_swap(b, block_at(b, 0, k), block_at(b, 0, b->exchanged[k]), 1);
    return true;
}

// Small pivots are not the only sign of a nearly singular block: a huge inverse is one too.
LOOP_FUNCTION bool block_unscale_inverse(const DenseBlock *b, const BlockInversion *a) {
    const double most = a->blocks.precision == PRECISION_SINGLE ? 1e38 : 1e308;
    for (int j = 0; j < b->size; j++) {
        for (int i = 0; i < b->size; i++) {
            const Complex scaled = block_get(b, i, j);
            const Complex entry = scaled * (a->sign * b->column_scale[i] * b->row_scale[j]);
            if (!(magnitude_in(b->precision, scaled) * a->negligible < 1) ||
                !(magnitude_in(b->precision, entry) < most))
                return false;
            block_set(b, i, j, entry);
        }
    }
    block_mirror(b, a->shape);
    return true;
}

LOOP_FUNCTION void block_invert_diagonal(const DenseBlock *b, const BlockInversion *a) {
    block_clear(b);
    const double least = a->blocks.precision == PRECISION_SINGLE ? 1e-38 : 1e-308;
    for (int i = 0; i < b->size; i++) {
        const Complex diagonal = scalar_at(&a->matrix, b->first_row + i, b->first_row + i);
        const Complex inverse = magnitude_in(b->precision, diagonal) > least
                                    ? reciprocal_in(b->precision, diagonal)
                                    : complex_of(a->for_zero, 0);
        block_set(b, i, i,
                  shape_is_hermitian(a->shape) ? complex_of(a->sign * magnitude_in(b->precision, inverse), 0)
                                               : inverse);
    }
}

LOOP_FUNCTION void invert_one_block(const BlockInversion *a, int64_t block, Precision precision) {
    const int64_t row = a->blocks.first_row[block], entry = a->blocks.first_entry[block];
    const int size = (int)(a->blocks.first_row[block + 1] - row), parts = precision_parts(precision);
    const DenseBlock b = {precision,
                          size,
                          row,
                          a->dense + parts * entry,
                          a->scales + 2 * row,
                          a->scales + 2 * row + size,
                          a->exchanged + row};
    const bool definite = shape_is_hermitian(a->shape);
    block_load(&b, &a->matrix);
    if (definite)
        block_scale_symmetrically(&b);
    block_mirror(&b, a->shape);
    if (!definite)
        block_equilibrate(&b);
    if (!block_invert(&b, definite, a->negligible) || !block_unscale_inverse(&b, a)) {
        block_invert_diagonal(&b, a);
        atomic_add32(a->fallen_back, 1);
    }
    for (int k = 0; k < parts * size * size; k++)
        store_real(a->blocks.inverse, a->blocks.precision, parts * entry + k, b.entry[k]);
    for (int k = 0; k < size; k++)
        a->blocks.block_of[row + k] = (int32_t)block;
}

LOOP(invert_blocks, BlockInversion) {
    invert_one_block(&a, i, PRECISION_DOUBLE);
}

LOOP(invert_complex_blocks, BlockInversion) {
    invert_one_block(&a, i, PRECISION_COMPLEX);
}

typedef struct {
    BlockLayout blocks;
    const void *r;
    void *z;
    const int *skip;
} BlockProduct;

// The rows of a block read neighbouring entries of each of its columns.
LOOP_FUNCTION void multiply_block_row(const BlockProduct *a, int64_t row, Precision precision) {
    if (a->skip && *a->skip)
        return;
    const int32_t block = a->blocks.block_of[row];
    const int64_t first = a->blocks.first_row[block], size = a->blocks.first_row[block + 1] - first;
    const int64_t entry = a->blocks.first_entry[block] + row - first;
    Complex sum = 0;
    for (int64_t j = 0; j < size; j++)
        sum += product_in(precision, load_scalar(a->blocks.inverse, precision, entry + j * size),
                          load_scalar(a->r, precision, first + j));
    store_scalar(a->z, precision, row, sum);
}

LOOP(multiply_blocks, BlockProduct) {
    multiply_block_row(&a, i, a.blocks.precision == PRECISION_SINGLE ? PRECISION_SINGLE : PRECISION_DOUBLE);
}

LOOP(multiply_complex_blocks, BlockProduct) {
    multiply_block_row(&a, i, PRECISION_COMPLEX);
}
