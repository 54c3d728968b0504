#pragma once

#include <math.h>

#include "matrices/search.h"
#include "precond/amg/strength.h"
#include "runtime/loop.h"

typedef struct {
    Csr matrix, mirrors; // the second as mirror_entries() gives it
    double *scale;       // NULL stands for 1
    double factor;
    const double *logarithm; // of the scales' magnitudes
    double *next;
    int32_t *skewed_rows;
} RowScales;

// An entry without a mirror image says nothing of scales.
LOOP(amg_count_unequal_rows, RowScales) {
    double difference = 0, sum = 0;
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++) {
        const int32_t column = a.matrix.column[k];
        const double entry = a.matrix.value[k] * (a.scale ? a.scale[i] : 1);
        const double mirror = entry_at(&a.mirrors, column, i) * (a.scale ? a.scale[column] : 1);
        if (column != i && entry != 0 && mirror != 0) {
            difference += fabs(entry - mirror);
            sum += fabs(entry + mirror);
        }
    }
    if (difference > SKEWED_SHARE * sum)
        atomic_add32(a.skewed_rows, 1);
}

// The first guess gives a unit diagonal.
LOOP(amg_guess_scales, RowScales) {
    const double diagonal = fabs(entry_at(&a.matrix, i, i));
    a.next[i] = diagonal > 0 ? -log(diagonal) : 0;
}

// Each neighbour asks for the scale that makes the two mirror entries equal. A row moves most of the way to
// their mean.
LOOP(amg_average_scales, RowScales) {
    double sum = 0, weights = 0;
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++) {
        const int32_t column = a.matrix.column[k];
        const double entry = fabs(a.matrix.value[k]), mirror = fabs(entry_at(&a.mirrors, column, i));
        if (column != i && entry > 0 && mirror > 0) {
            sum += entry * (a.logarithm[column] + log(mirror / entry) - a.logarithm[i]);
            weights += entry;
        }
    }
    a.next[i] = a.logarithm[i] + (weights > 0 ? 0.75 * sum / weights : 0);
}

LOOP(amg_form_scales, RowScales) {
    a.scale[i] = (entry_at(&a.matrix, i, i) < 0 ? -1 : 1) * exp(a.logarithm[i]);
}

LOOP(amg_scale_rows, RowScales) {
    const double scale = a.scale ? a.scale[i] : 1;
    for (int64_t k = a.matrix.row_start[i]; k < a.matrix.row_start[i + 1]; k++)
        a.matrix.value[k] = a.matrix.value[k] * scale * a.factor;
}
