// The rows of the prolongation.
#pragma once

#include <math.h>

#include "precond/amg/aggregate_sums.h"
#include "precond/amg/transfer.h"
#include "runtime/lanes.h"

// A node reaches another aggregate where its couplings to it sum to so many times its mean coupling. The rest
// would be a third of P and of the next level, and save few iterations.
#define FAINTEST_REACH 1.25

typedef struct {
    BlockCsr matrix;
    const double *couplings; // may be NULL
    Coarsening from;
    Damping damping;
    int64_t *length;
    int lanes; // that share a row
} Prolonging;

LOOP_FUNCTION bool smooths_over(const Prolonging a, int64_t k) {
    return a.from.smoothing == SMOOTH_ALL_LINKS || a.from.link[k] != LINK_WEAK;
}

LOOP_FUNCTION void drop_faint_aggregates(AggregateSums *reached, int32_t own, int64_t links) {
    double total = 0;
    for (int k = 0; k < reached->count; k++)
        total += reached->sum[k];
    int kept = 0;
    for (int k = 0; k < reached->count; k++)
        if (reached->aggregate[k] == own || reached->sum[k] * (double)links >= FAINTEST_REACH * total)
            reached->aggregate[kept++] = reached->aggregate[k];
    reached->count = kept;
}

// The node's own aggregate, and those of the links that smooth it, as far as there is room.
LOOP_FUNCTION void find_reached_aggregates(const Prolonging a, Lane lane, AggregateSums *reached) {
    const int32_t *aggregate = a.from.aggregates.of_row;
    const Csr *csr = &a.matrix.csr;
    const int64_t node = lane.row, end = a.from.smoothing == SMOOTH_NO_LINKS ? 0 : csr->row_start[node + 1];
    reached->count = 0;
    if (aggregate[node] == NO_AGGREGATE)
        return;
    add_to_aggregate(reached, aggregate[node], 0);
    for (int64_t k = csr->row_start[node] + lane.index; k < end; k += lane.count)
        if (smooths_over(a, k) && csr->column[k] != node && aggregate[csr->column[k]] != NO_AGGREGATE)
            add_to_aggregate(reached, aggregate[csr->column[k]], a.couplings ? fabs(a.couplings[k]) : 0);
    merge_aggregate_sums(lane, aggregate[node], reached);
    if (a.couplings)
        drop_faint_aggregates(reached, aggregate[node], length_of_row(csr, node) - 1);
}

LOOP(amg_measure_prolongation, Prolonging) {
    const Lane lane = lane_of(i, a.lanes);
    AggregateSums reached;
    find_reached_aggregates(a, lane, &reached);
    if (lane.index == 0)
        a.length[lane.row] = reached.count;
}

LOOP(amg_list_prolongation, Prolonging) {
    const Lane lane = lane_of(i, a.lanes);
    AggregateSums reached;
    find_reached_aggregates(a, lane, &reached);
    for (int k = lane.index; k < reached.count; k += lane.count)
        a.from.p.csr.column[a.from.p.csr.row_start[lane.row] + k] = reached.aggregate[k];
}

// to += the node's vectors, each component times its factor, in the lane's own columns.
LOOP_FUNCTION void add_vectors(const Prolonging a, int lane, int64_t node, const double *factors,
                               double *to) {
    const int size = a.matrix.width, count = a.from.vectors.count;
    for (int v = lane; v < count; v += a.lanes) {
        double sum = a.from.vectors.values ? to[v] : to[v] + factors[v];
        for (int q = 0; q < size && a.from.vectors.values; q++)
            sum += factors[q] * a.from.vectors.values[(node * size + q) * count + v];
        to[v] = sum;
    }
}

// Adds row p of A times the vectors to the row of P, aggregate by aggregate, and returns its sum of
// magnitudes. A link to an aggregate that the row doesn't reach counts for its own, as if moved to the
// diagonal, so that P still reproduces the vectors.
LOOP_FUNCTION double apply_filtered_row(const Prolonging a, int64_t node, int p, int lane, int64_t own,
                                        double *row) {
    const Csr *csr = &a.matrix.csr, *pattern = &a.from.p.csr;
    const int size = a.matrix.width;
    const double *value = csr->value + block_row_start(&a.matrix, node, p);
    double magnitudes = 0, diagonal = 0;
    for (int64_t k = csr->row_start[node]; k < csr->row_start[node + 1]; k++, value += size) {
        const int32_t neighbour = csr->column[k], aggregate = a.from.aggregates.of_row[neighbour];
        const int64_t place =
            aggregate == NO_AGGREGATE || !smooths_over(a, k) ? -1 : find_entry(pattern, node, aggregate);
        const bool lumped = aggregate != NO_AGGREGATE && (place < 0 || neighbour == node);
        for (int q = 0; q < size; q++) {
            if (lumped && size == 1)
                diagonal += value[q];
            else
                magnitudes += fabs(value[q]);
        }
        if (aggregate != NO_AGGREGATE)
            add_vectors(a, lane, neighbour, value,
                        row + (lumped ? own : place - pattern->row_start[node]) * a.from.vectors.count);
    }
    return magnitudes + fabs(diagonal);
}

// A row of (I - damping D^-1 A) B, for the vectors B cut into aggregates.
LOOP(amg_fill_prolongation, Prolonging) {
    const NearNull vectors = a.from.vectors;
    const int64_t slot = i / a.lanes;
    const int size = a.matrix.height, count = vectors.count, p = (int)(slot % size),
              lane = (int)(i % a.lanes);
    const int64_t node = slot / size, length = length_of_row(&a.from.p.csr, node);
    if (length == 0)
        return;
    double *row = a.from.p.csr.value + block_row_start(&a.from.p, node, p);
    for (int64_t k = lane; k < length * count; k += a.lanes)
        row[k] = 0;
    const int64_t own =
        find_entry(&a.from.p.csr, node, a.from.aggregates.of_row[node]) - a.from.p.csr.row_start[node];
    const double magnitudes =
        a.from.smoothing != SMOOTH_NO_LINKS ? apply_filtered_row(a, node, p, lane, own, row) : 0;
    const double weight = a.from.smoothing == SMOOTH_ALL_LINKS
                              ? load_real(a.damping.weight, a.damping.precision, slot)
                          : magnitudes > 0 ? a.damping.sign / magnitudes
                                           : 0;
    for (int64_t k = lane; k < length * count; k += a.lanes)
        row[k] *= -a.damping.factor * weight;
    for (int v = lane; v < count; v += a.lanes)
        row[own * count + v] += vectors.values ? vectors.values[slot * count + v] : v == p;
}

// The same row, times each aggregate's R^-1.
LOOP(amg_normalise_prolongation, Prolonging) {
    const int size = a.matrix.height, count = a.from.vectors.count;
    const int64_t slot = i / a.lanes, node = slot / size, first = a.from.p.csr.row_start[node];
    for (int64_t k = i % a.lanes; k < length_of_row(&a.from.p.csr, node); k += a.lanes) {
        double *row = a.from.p.csr.value + block_row_start(&a.from.p, node, (int)(slot % size)) + k * count;
        const double *inverse = a.from.inverses + (int64_t)a.from.p.csr.column[first + k] * count * count;
        for (int v = count - 1; v >= 0; v--) {
            double sum = 0;
            for (int u = 0; u <= v; u++)
                sum += row[u] * inverse[u * count + v];
            row[v] = sum;
        }
    }
}

typedef struct {
    BlockCsr restriction;
    const double *fine;
    double *coarse;
    int lanes;
} MassRestriction;

LOOP(amg_restrict_mass, MassRestriction) {
    const Lane lane = lane_of(i, a.lanes);
    const int height = a.restriction.height, width = a.restriction.width;
    const int64_t node = lane.row / height;
    const int32_t *columns = a.restriction.csr.column + a.restriction.csr.row_start[node];
    const double *value =
        a.restriction.csr.value + block_row_start(&a.restriction, node, (int)(lane.row % height));
    double sum = 0;
    for (int64_t k = lane.index; k < length_of_row(&a.restriction.csr, node); k += lane.count)
        for (int q = 0; q < width; q++)
            sum += fabs(value[k * width + q]) * a.fine[(int64_t)columns[k] * width + q];
    sum = lanes_sum(lane, sum);
    if (lane.index == 0)
        a.coarse[lane.row] = sum;
}
