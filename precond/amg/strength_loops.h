// The strength of couplings. No turn walks the row of a hub.
#pragma once

#include <math.h>

#include "precond/amg/strength.h"
#include "runtime/loop.h"

// Of the strongest coupling in a row, the share that makes another one strong.
#define STRONG_SHARE 0.3

// A row whose couplings sum to less than this share of its diagonal needs no coarse level.
#define DOMINATED_SHARE 0.45

// A row is skewed where |A - A'| has more than this share of |A + A'|.
#define SKEWED_SHARE 0.2

typedef struct {
    LevelMatrix matrix;
    Strength strength;
    int64_t hub_length;
    int32_t *skewed_rows;
} Couplings;

LOOP_FUNCTION double coupling_strength(const Couplings a, int64_t row, int64_t k) {
    const double *scale = a.strength.scale;
    return -a.matrix.sign * a.matrix.csr.value[k] * scale[row] * scale[a.matrix.csr.column[k]];
}

LOOP(amg_admit_rows, Couplings) {
    const bool hub = a.matrix.csr.row_start[i + 1] - a.matrix.csr.row_start[i] > a.hub_length;
    const double diagonal = a.matrix.sign * trusted_diagonal(a.matrix, i);
    a.strength.scale[i] = !hub && diagonal > 0 ? 1 / sqrt(diagonal) : 0;
}

LOOP(amg_find_strongest, Couplings) {
    const Csr csr = a.matrix.csr;
    const double scale = a.strength.scale[i];
    const int64_t end = scale > 0 ? csr.row_start[i + 1] : 0;
    double strongest = 0;
    double sum = 0;
    for (int64_t k = csr.row_start[i]; k < end; k++) {
        if (csr.column[k] == i || a.strength.scale[csr.column[k]] == 0)
            continue;
        const double strength = coupling_strength(a, i, k);
        strongest = strength > strongest ? strength : strongest;
        sum += fabs(csr.value[k]);
    }
    a.strength.strongest[i] = sum * scale * scale < DOMINATED_SHARE ? 0 : strongest;
}

LOOP(amg_classify_links, Couplings) {
    const Csr csr = a.matrix.csr;
    const double own = a.strength.strongest[i];
    const int64_t end = own > 0 ? csr.row_start[i + 1] : 0;
    for (int64_t k = csr.row_start[i]; k < end; k++) {
        const double other = a.strength.strongest[csr.column[k]];
        const double strength = coupling_strength(a, i, k);
        LinkKind kind = LINK_WEAK;
        if (other > 0 && strength > STRONG_SHARE * own)
            kind = strength > STRONG_SHARE * other ? LINK_MUTUAL : LINK_STRONG;
        a.strength.link[k] = (uint8_t)kind;
    }
}

LOOP(amg_count_skewed_rows, Couplings) {
    const Csr csr = a.matrix.csr;
    const int64_t end = a.strength.strongest[i] > 0 ? csr.row_start[i + 1] : 0;
    double difference = 0;
    double sum = 0;
    for (int64_t k = csr.row_start[i]; k < end; k++) {
        if (csr.column[k] == i || a.strength.strongest[csr.column[k]] == 0)
            continue;
        const double mirror = entry_at(&csr, csr.column[k], i);
        difference += fabs(csr.value[k] - mirror);
        sum += fabs(csr.value[k] + mirror);
    }
    if (difference > SKEWED_SHARE * sum)
        atomic_add32(a.skewed_rows, 1);
}
