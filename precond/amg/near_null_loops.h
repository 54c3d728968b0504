#pragma once

#include <math.h>

#include "precond/amg/near_null.h"
#include "runtime/loop.h"

// A vector depends on those before it where less than this share of its square is left.
#define DEPENDENT_SHARE 1e-13

typedef struct {
    ProblemHints hints;
    Nodes nodes;
    int32_t rows;
    NearNull vectors;
    const double *origin; // the coordinates of the first node of all, so far apart
    int64_t origin_stride;
} HintedVectors;

LOOP(amg_copy_near_null, HintedVectors) {
    double *to = a.vectors.values + (int64_t)(a.nodes.slot ? a.nodes.slot[i] : i) * a.vectors.count;
    for (int v = 0; v < a.vectors.count; v++)
        to[v] = a.hints.near_null[v * (int64_t)a.rows + i];
}

// The translations, and then the rotations about the first node. Unknowns beyond the dimensions are a shell's
// or a beam's own rotations, about x, y and z or about z alone, if there are as many. Any others are other
// fields.
LOOP(amg_make_rigid_body_modes, HintedVectors) {
    const int size = a.nodes.size, dimensions = a.hints.dimensions, rotations = dimensions == 3 ? 3 : 1;
    const int32_t slot = a.nodes.slot ? a.nodes.slot[i] : (int32_t)i;
    const int component = slot % size, first_rotation = a.vectors.count - rotations;
    double *to = a.vectors.values + (int64_t)slot * a.vectors.count;
    to[component] = 1;
    for (int r = 0; r < rotations && component < dimensions; r++) {
        const int axis = dimensions == 3 ? r : 2, arm = 3 - axis - component;
        if (axis == component)
            continue;
        const double *coordinate = a.hints.coordinates + (int64_t)arm * a.hints.nodes;
        to[first_rotation + r] = (component == (axis + 1) % 3 ? -1 : 1) *
                                 (coordinate[slot / size] - a.origin[arm * a.origin_stride]);
    }
}

typedef struct {
    NearNull fine, coarse;
    int node_size;
    Csr members; // the nodes of each aggregate
    double *inverses;
} AggregateVectors;

// A turn for each entry of each aggregate's Gram matrix, of which the upper triangle is formed.
LOOP(amg_form_gram_matrices, AggregateVectors) {
    const int count = a.fine.count, u = (int)(i / count % count), v = (int)(i % count);
    const int64_t aggregate = i / count / count;
    double sum = 0;
    for (int64_t k = a.members.row_start[aggregate]; u <= v && k < a.members.row_start[aggregate + 1]; k++) {
        const double *vectors = a.fine.values + (int64_t)a.members.column[k] * a.node_size * count;
        for (int p = 0; p < a.node_size; p++)
            sum += vectors[p * count + u] * vectors[p * count + v];
    }
    a.coarse.values[i] = sum;
}

// Cholesky's factorisation in place, and back substitution.
LOOP(amg_factor_gram_matrices, AggregateVectors) {
    const int count = a.fine.count;
    double *r = a.coarse.values + i * count * count, *inverse = a.inverses + i * count * count;
    for (int u = 0; u < count; u++) {
        const double square = r[u * count + u];
        for (int v = u; v < count; v++)
            for (int m = 0; m < u; m++)
                r[u * count + v] -= r[m * count + u] * r[m * count + v];
        const double scale = r[u * count + u] > DEPENDENT_SHARE * square ? 1 / sqrt(r[u * count + u]) : 0;
        for (int v = u; v < count; v++)
            r[u * count + v] *= scale;
        for (int m = 0; m < count; m++) {
            double sum = m == u;
            for (int w = m; w < u; w++)
                sum -= inverse[m * count + w] * r[w * count + u];
            inverse[m * count + u] = sum * scale;
        }
    }
}

typedef struct {
    const int32_t *aggregate;
    Csr pattern;
} Membership;

// A node outside the rank's own aggregates goes to one more.
LOOP(amg_list_memberships, Membership) {
    a.pattern.row_start[i] = i;
    if (i < a.pattern.rows)
        a.pattern.column[i] = a.aggregate[i] == NO_AGGREGATE || a.aggregate[i] >= a.pattern.columns
                                  ? a.pattern.columns - 1
                                  : a.aggregate[i];
}
