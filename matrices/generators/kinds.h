// The generators, and what they share.
#pragma once

#include "matrices/part.h"
#include "runtime/hash.h"

typedef struct {
    int32_t size; // there are size^dimensions nodes, or 2^size where that is 0
    int dimensions;
    int32_t unknowns; // a node
    bool diagonals;   // all 26 neighbours, not just the 6 along the axes
} Geometry;

// `a` comes with its sizes and its first row. It is the caller's to free, also after a failure.
typedef bool Generator(Geometry geometry, int threads, CsrPart *a, Error *error);

Generator generate_grid, generate_poisson, generate_convdiff, generate_powerlaw, generate_mesh,
    generate_helmholtz, generate_magnetic;

static inline double random_uniform(uint64_t seed, uint64_t index) {
    return (double)(int64_t)(random_bits(seed, index) >> 11) * 0x1p-53;
}

enum { SEED_EDGES = 1, SEED_WEIGHTS, SEED_POINTS, SEED_VECTOR, SEED_MEDIUM };

// Returns the length of a row, and sets its columns in increasing order from `entry` on, unless `a` is NULL.
typedef int RowPattern(const void *shape, int64_t row, const CsrPart *a, int64_t entry);

// Leaves the values unset.
bool build_pattern(RowPattern *pattern, const void *shape, int threads, CsrPart *a, Error *error);

// That of a stencil on a square or cubic grid, numbered with x running fastest.
bool build_grid_pattern(Geometry grid, int threads, CsrPart *a, Error *error);

// Uniform in [0.5, 1.5), and the same from both ends.
double edge_weight(int64_t i, int64_t j);

// Makes a symmetric pattern with a full diagonal a graph Laplacian with those weights, and adds 1e-4 to the
// diagonal.
void set_laplacian_values(const CsrPart *a, int threads);
