// Finding, inverting and applying the diagonal blocks of a matrix.
#pragma once

#include <math.h>

#include "matrices/search.h"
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
    else if (entry_at(m, i, i - 1) != 0 || entry_at(m, i - 1, i) != 0)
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
    bool definite;        // each inverse must be symmetric, and definite with the sign of `sign`
    double sign;          // 1 unless `definite`
    double negligible;    // a pivot below this, in a block scaled to 1, counts as zero
    double for_zero;      // stands for the inverse of a zero diagonal entry
    double *dense;        // scratch, laid out as the inverses are; may be the inverses themselves
    double *scales;       // scratch, two for each row
    int32_t *exchanged;   // scratch, one for each row
    int32_t *fallen_back; // counts the blocks that were replaced by their diagonals
} BlockInversion;

typedef struct {
    int size;
    int64_t first_row;
    double *entry; // by columns
    double *row_scale, *column_scale;
    int32_t *exchanged;
} DenseBlock;

LOOP_FUNCTION double *block_at(const DenseBlock *b, int row, int column) {
    return &b->entry[column * b->size + row];
}

LOOP_FUNCTION void block_load(const DenseBlock *b, const Csr *m) {
    for (int k = 0; k < b->size * b->size; k++)
        b->entry[k] = 0;
    for (int i = 0; i < b->size; i++) {
        const int64_t row = b->first_row + i, end = entries_from(m, row, b->first_row + b->size);
        for (int64_t at = entries_from(m, row, b->first_row); at < end; at++)
            *block_at(b, i, (int)(m->column[at] - b->first_row)) = m->value[at];
    }
}

// Scales `count` entries, `stride` apart, so that the largest is 1. Returns the factor.
LOOP_FUNCTION double block_normalise(double *entry, int count, int64_t stride) {
    double largest = 0;
    for (int k = 0; k < count; k++)
        largest = fmax(largest, fabs(entry[k * stride]));
    const double factor = largest > 0 ? 1 / largest : 1;
    for (int k = 0; k < count; k++)
        entry[k * stride] *= factor;
    return factor;
}

LOOP_FUNCTION void block_equilibrate(const DenseBlock *b) {
    for (int i = 0; i < b->size; i++)
        b->row_scale[i] = block_normalise(block_at(b, i, 0), b->size, b->size);
    for (int j = 0; j < b->size; j++)
        b->column_scale[j] = block_normalise(block_at(b, 0, j), b->size, 1);
}

// Makes the block symmetric with a diagonal of 1, where its own diagonal has one sign.
LOOP_FUNCTION void block_scale_symmetrically(const DenseBlock *b) {
    const double sign = *block_at(b, 0, 0) < 0 ? -1 : 1;
    for (int i = 0; i < b->size; i++) {
        const double diagonal = fabs(*block_at(b, i, i));
        b->row_scale[i] = b->column_scale[i] = diagonal > 0 ? 1 / sqrt(diagonal) : 1;
        for (int j = 0; j <= i; j++) {
            const double scaled = sign * *block_at(b, i, j) * b->row_scale[i] * b->row_scale[j];
            *block_at(b, i, j) = scaled;
            *block_at(b, j, i) = scaled;
        }
    }
}

LOOP_FUNCTION void block_swap(double *one, double *other, int count, int64_t stride) {
    for (int k = 0; k < count; k++) {
        const double kept = one[k * stride];
        one[k * stride] = other[k * stride];
        other[k * stride] = kept;
    }
}

// One step of Gauss-Jordan elimination in place.
LOOP_FUNCTION void block_eliminate(const DenseBlock *b, int k) {
    const double reciprocal = 1 / *block_at(b, k, k);
    for (int j = 0; j < b->size; j++) {
        if (j == k)
            continue;
        const double in_pivot_row = *block_at(b, k, j) * reciprocal;
        for (int i = 0; i < b->size; i++)
            *block_at(b, i, j) -= *block_at(b, i, k) * in_pivot_row;
        *block_at(b, k, j) = in_pivot_row;
    }
    for (int i = 0; i < b->size; i++)
        *block_at(b, i, k) *= -reciprocal;
    *block_at(b, k, k) = reciprocal;
}

// A definite block needs no exchanges, and without them its pivots show that it is definite.
LOOP_FUNCTION bool block_invert(const DenseBlock *b, bool definite, double negligible) {
    for (int k = 0; k < b->size; k++) {
        int best = k;
        for (int i = k + 1; !definite && i < b->size; i++)
            if (fabs(*block_at(b, i, k)) > fabs(*block_at(b, best, k)))
                best = i;
        const double pivot = *block_at(b, best, k);
        if (!((definite ? pivot : fabs(pivot)) > negligible))
            return false;
        b->exchanged[k] = best;
        block_swap(block_at(b, k, 0), block_at(b, best, 0), b->size, b->size);
        block_eliminate(b, k);
    }
    for (int k = b->size - 1; k >= 0; k--)
        block_swap(block_at(b, 0, k), block_at(b, 0, b->exchanged[k]), b->size, 1);
    return true;
}

// Small pivots are not the only sign of a nearly singular block: a huge inverse is one too.
LOOP_FUNCTION bool block_unscale_inverse(const DenseBlock *b, const BlockInversion *a) {
    const double most = a->blocks.precision == PRECISION_SINGLE ? 1e38 : 1e308;
    for (int j = 0; j < b->size; j++) {
        for (int i = 0; i < b->size; i++) {
            double *entry = block_at(b, i, j);
            const bool modest = fabs(*entry) * a->negligible < 1;
            *entry *= a->sign * b->column_scale[i] * b->row_scale[j];
            if (a->definite && i < j)
                *entry = *block_at(b, j, i);
            if (!modest || !(fabs(*entry) < most))
                return false;
        }
    }
    return true;
}

LOOP_FUNCTION void block_invert_diagonal(const DenseBlock *b, const BlockInversion *a) {
    for (int k = 0; k < b->size * b->size; k++)
        b->entry[k] = 0;
    const double least = a->blocks.precision == PRECISION_SINGLE ? 1e-38 : 1e-308;
    for (int i = 0; i < b->size; i++) {
        const double diagonal = entry_at(&a->matrix, b->first_row + i, b->first_row + i);
        const double inverse = fabs(diagonal) > least ? 1 / diagonal : a->for_zero;
        *block_at(b, i, i) = a->definite ? a->sign * fabs(inverse) : inverse;
    }
}

LOOP(invert_blocks, BlockInversion) {
    const int64_t row = a.blocks.first_row[i], entry = a.blocks.first_entry[i];
    const int size = (int)(a.blocks.first_row[i + 1] - row);
    const DenseBlock b = {
        size, row, a.dense + entry, a.scales + 2 * row, a.scales + 2 * row + size, a.exchanged + row};
    block_load(&b, &a.matrix);
    if (a.definite)
        block_scale_symmetrically(&b);
    else
        block_equilibrate(&b);
    if (!block_invert(&b, a.definite, a.negligible) || !block_unscale_inverse(&b, &a)) {
        block_invert_diagonal(&b, &a);
        atomic_add32(a.fallen_back, 1);
    }
    for (int k = 0; k < size * size; k++)
        store_real(a.blocks.inverse, a.blocks.precision, entry + k, b.entry[k]);
    for (int k = 0; k < size; k++)
        a.blocks.block_of[row + k] = (int32_t)i;
}

typedef struct {
    BlockLayout blocks;
    const void *r;
    void *z;
    const int *skip;
} BlockProduct;

// A turn for each row. The rows of a block read neighbouring entries of each of its columns.
LOOP(multiply_blocks, BlockProduct) {
    if (a.skip && *a.skip)
        return;
    const int32_t block = a.blocks.block_of[i];
    const int64_t first = a.blocks.first_row[block], size = a.blocks.first_row[block + 1] - first;
    const int64_t entry = a.blocks.first_entry[block] + i - first;
    const Precision precision = a.blocks.precision;
    double sum = 0;
    for (int64_t j = 0; j < size; j++)
        sum +=
            load_real(a.blocks.inverse, precision, entry + j * size) * load_real(a.r, precision, first + j);
    store_real(a.z, precision, i, sum);
}
