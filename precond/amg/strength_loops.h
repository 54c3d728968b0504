// The strength of couplings. No turn walks the row of a hub.
#pragma once

#include <math.h>

#include "precond/amg/strength.h"
#include "runtime/lanes.h"

// A strong coupling also exceeds this share of the row's largest of the wrong sign, which in a stretched
// element cancels couplings that only seem strong. But it need never exceed the second share of the
// strongest.
#define OPPOSED_SHARE 0.75
#define HIGHEST_SHARE 0.8

// A row whose couplings sum to less than this share of its diagonal needs no coarse level.
#define DOMINATED_SHARE 0.45

typedef struct {
    BlockCsr blocks;
    const double *row_mass;
    LevelMatrix nodes;
    bool by_trace;
    int lanes;
} NodeCouplings;

// In elasticity a block's trace is a Laplacian's entry, sign and all. Where the components aren't
// translations, its norm must do.
LOOP(amg_condense_blocks, NodeCouplings) {
    const int size = a.blocks.height;
    const Lane lane = lane_of(i, a.lanes);
    const int64_t node = lane.row, first = a.blocks.csr.row_start[node],
                  length = length_of_row(&a.blocks.csr, node);
    double mass = DBL_MIN;
    for (int p = 0; p < size; p++)
        mass += a.row_mass[node * size + p];
    if (lane.index == 0)
        a.nodes.mass[node] = mass;
    for (int64_t k = lane.index; k < length; k += lane.count) {
        const double *block = a.blocks.csr.value + (first * size + k) * size;
        double trace = 0, square = 0;
        for (int p = 0; p < size; p++) {
            trace += block[(p * length * size) + p];
            for (int q = 0; q < size && !a.by_trace; q++)
                square += block[p * length * size + q] / mass * (block[p * length * size + q] / mass);
        }
        const double norm = mass * sqrt(square);
        a.nodes.csr.value[first + k] = a.by_trace                               ? trace
                                       : a.blocks.csr.column[first + k] == node ? copysign(norm, trace)
                                                                                : -a.nodes.sign * norm;
    }
}

// A block's trace or norm hides its soft components. Leaving out a node that is stiff in only some would
// clamp the others, and with them the bending of the whole body.
LOOP(amg_find_coupled_shares, NodeCouplings) {
    const Lane lane = lane_of(i, a.lanes);
    const Csr *pattern = &a.blocks.csr;
    const int64_t node = lane.row, first = pattern->row_start[node];
    const int size = a.blocks.height;
    double most = 0;
    for (int p = 0; p < size; p++) {
        const double *row = pattern->value + block_row_start(&a.blocks, node, p);
        double diagonal = 0, others = 0;
        for (int64_t k = lane.index; k < length_of_row(pattern, node); k += lane.count) {
            if (pattern->column[first + k] == node)
                diagonal = fabs(row[k * size + p]);
            for (int q = 0; q < size && pattern->column[first + k] != node; q++)
                others += fabs(row[k * size + q]);
        }
        diagonal = lanes_sum(lane, diagonal);
        others = lanes_sum(lane, others);
        most = diagonal > 0 ? fmax(most, others / diagonal) : most;
    }
    if (lane.index == 0)
        a.nodes.coupled_share[node] = most;
}

typedef struct {
    LevelMatrix matrix;
    Csr mirrors; // as mirror_entries() gives them
    Strength strength;
    StrengthRule rule;
    int64_t hub_length;
    int32_t *skewed_rows;
    int lanes;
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

LOOP(amg_find_thresholds, Couplings) {
    const Csr csr = a.matrix.csr;
    const Lane lane = lane_of(i, a.lanes);
    const int64_t row = lane.row;
    const double scale = a.strength.scale[row];
    const int64_t end = scale > 0 ? csr.row_start[row + 1] : 0;
    double strongest = 0;
    double sum = 0, opposed = 0;
    for (int64_t k = csr.row_start[row] + lane.index; k < end; k += lane.count) {
        if (csr.column[k] == row || a.strength.scale[csr.column[k]] == 0)
            continue;
        const double strength = coupling_strength(a, row, k);
        strongest = strength > strongest ? strength : strongest;
        opposed = -strength > opposed ? -strength : opposed;
        sum += fabs(csr.value[k]);
    }
    strongest = lanes_max(lane, strongest);
    opposed = lanes_max(lane, opposed);
    sum = lanes_sum(lane, sum);
    const double threshold =
        fmax(a.rule.share * strongest, a.rule.heeds_opposed ? OPPOSED_SHARE * opposed : 0);
    const double share = a.matrix.coupled_share ? a.matrix.coupled_share[row] : sum * scale * scale;
    if (lane.index == 0)
        a.strength.threshold[row] = share < DOMINATED_SHARE ? 0 : fmin(threshold, HIGHEST_SHARE * strongest);
}

LOOP(amg_classify_links, Couplings) {
    const Csr csr = a.matrix.csr;
    const Lane lane = lane_of(i, a.lanes);
    const double own = a.strength.threshold[lane.row];
    const int64_t end = own > 0 ? csr.row_start[lane.row + 1] : 0;
    for (int64_t k = csr.row_start[lane.row] + lane.index; k < end; k += lane.count) {
        const double other = a.strength.threshold[csr.column[k]];
        const double strength = coupling_strength(a, lane.row, k);
        LinkKind kind = LINK_WEAK;
        if (other > 0 && strength > own)
            kind = strength > other ? LINK_MUTUAL : LINK_STRONG;
        a.strength.link[k] = (uint8_t)kind;
    }
}

LOOP(amg_count_skewed_rows, Couplings) {
    const Csr csr = a.matrix.csr;
    const int64_t end = a.strength.threshold[i] > 0 ? csr.row_start[i + 1] : 0;
    double difference = 0;
    double sum = 0;
    for (int64_t k = csr.row_start[i]; k < end; k++) {
        if (csr.column[k] == i || a.strength.threshold[csr.column[k]] == 0)
            continue;
        const double mirror = entry_at(&a.mirrors, csr.column[k], i);
        difference += fabs(csr.value[k] - mirror);
        sum += fabs(csr.value[k] + mirror);
    }
    if (difference > SKEWED_SHARE * sum)
        atomic_add32(a.skewed_rows, 1);
}
