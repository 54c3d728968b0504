// The rows of the prolongation.
#pragma once

#include <math.h>

#include "precond/amg/aggregate_sums.h"
#include "precond/amg/transfer.h"
#include "runtime/loop.h"

typedef struct {
    BlockCsr matrix;
    Coarsening from;
    Damping damping;
    int64_t *length;
} Prolonging;

LOOP_FUNCTION bool smooths_over(const Prolonging a, int64_t k) {
    return a.from.smoothing == SMOOTH_ALL_LINKS || a.from.link[k] != LINK_WEAK;
}

// The node's own aggregate, and those of the links that smooth it, as far as there is room.
LOOP_FUNCTION void find_reached_aggregates(const Prolonging a, int64_t node, AggregateSums *reached) {
    const int32_t *aggregate = a.from.aggregates.of_row;
    const Csr *csr = &a.matrix.csr;
    reached->count = 0;
    if (aggregate[node] == NO_AGGREGATE)
        return;
    add_to_aggregate(reached, aggregate[node], 0);
    for (int64_t k = csr->row_start[node];
         a.from.smoothing != SMOOTH_NO_LINKS && k < csr->row_start[node + 1]; k++)
        if (smooths_over(a, k) && aggregate[csr->column[k]] != NO_AGGREGATE)
            add_to_aggregate(reached, aggregate[csr->column[k]], 0);
}

LOOP(amg_measure_prolongation, Prolonging) {
    AggregateSums reached;
    find_reached_aggregates(a, i, &reached);
    a.length[i] = reached.count;
}

LOOP(amg_list_prolongation, Prolonging) {
    AggregateSums reached;
    find_reached_aggregates(a, i, &reached);
    for (int k = 0; k < reached.count; k++)
        a.from.p.csr.column[a.from.p.csr.row_start[i] + k] = reached.aggregate[k];
}

// to += factor times the vectors' values in one slot.
LOOP_FUNCTION void add_vectors(const NearNull vectors, int64_t node, int size, int component, double factor,
                               double *to) {
    if (!vectors.values) {
        to[component] += factor;
        return;
    }
    const double *from = vectors.values + (node * size + component) * vectors.count;
    for (int v = 0; v < vectors.count; v++)
        to[v] += factor * from[v];
}

// Adds row p of A times the vectors to the row of P, aggregate by aggregate, and returns its sum of
// magnitudes. A link to an aggregate that the row doesn't reach counts for its own, as if moved to the
// diagonal, so that P still reproduces the vectors.
LOOP_FUNCTION double apply_filtered_row(const Prolonging a, int64_t node, int p, int64_t own, double *row) {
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
            if (aggregate != NO_AGGREGATE)
                add_vectors(a.from.vectors, neighbour, size, q, value[q],
                            row + (lumped ? own : place - pattern->row_start[node]) * a.from.vectors.count);
        }
    }
    return magnitudes + fabs(diagonal);
}

// A row of (I - damping D^-1 A) B, for the vectors B cut into aggregates, times each aggregate's R^-1.
LOOP(amg_fill_prolongation, Prolonging) {
    const int size = a.matrix.height, count = a.from.vectors.count, p = (int)(i % size);
    const int64_t node = i / size, length = length_of_row(&a.from.p.csr, node),
                  first = a.from.p.csr.row_start[node];
    if (length == 0)
        return;
    double *row = a.from.p.csr.value + block_row_start(&a.from.p, node, p);
    for (int k = 0; k < length * count; k++)
        row[k] = 0;
    const int64_t own = find_entry(&a.from.p.csr, node, a.from.aggregates.of_row[node]) - first;
    const double magnitudes =
        a.from.smoothing != SMOOTH_NO_LINKS ? apply_filtered_row(a, node, p, own, row) : 0;
    const double weight = a.from.smoothing == SMOOTH_ALL_LINKS
                              ? load_real(a.damping.weight, a.damping.precision, i)
                          : magnitudes > 0 ? a.damping.sign / magnitudes
                                           : 0;
    for (int k = 0; k < length * count; k++)
        row[k] *= -a.damping.factor * weight;
    add_vectors(a.from.vectors, node, size, p, 1, row + own * count);
    for (int k = 0; k < length && a.from.inverses; k++, row += count) {
        const double *inverse = a.from.inverses + (int64_t)a.from.p.csr.column[first + k] * count * count;
        for (int v = count - 1; v >= 0; v--) {
            double sum = 0;
            for (int u = 0; u <= v; u++)
                sum += row[u] * inverse[u * count + v];
            row[v] = sum;
        }
    }
}

// A long row is summed in so many parts.
typedef struct {
    BlockCsr restriction;
    const double *fine;
    double *part, *coarse;
    int parts;
} MassRestriction;

LOOP(amg_restrict_mass, MassRestriction) {
    const int height = a.restriction.height, width = a.restriction.width;
    const int64_t row = i / a.parts, node = row / height;
    const int32_t *columns = a.restriction.csr.column + a.restriction.csr.row_start[node];
    const double *value =
        a.restriction.csr.value + block_row_start(&a.restriction, node, (int)(row % height));
    double sum = 0;
    for (int64_t k = i % a.parts; k < length_of_row(&a.restriction.csr, node); k += a.parts)
        for (int q = 0; q < width; q++)
            sum += fabs(value[k * width + q]) * a.fine[(int64_t)columns[k] * width + q];
    a.part[i] = sum;
}

LOOP(amg_gather_mass, MassRestriction) {
    double sum = 0;
    for (int k = 0; k < a.parts; k++)
        sum += a.part[i * a.parts + k];
    a.coarse[i] = sum;
}
