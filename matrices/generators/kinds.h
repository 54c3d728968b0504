// The generators, and what they share.
#pragma once

#include "matrices/csr.h"
#include "runtime/hash.h"

typedef struct {
    int32_t size, rows; // there are size^dimensions nodes, or 2^size where that is 0
    int dimensions;
    int32_t unknowns; // a node
    bool diagonals;   // all 26 neighbours, not just the 6 along the axes
} Geometry;

typedef bool Generator(Geometry geometry, int threads, Csr *a, Error *error);

Generator generate_grid, generate_poisson, generate_convdiff, generate_powerlaw, generate_mesh;

static inline double random_uniform(uint64_t seed, uint64_t index) {
    return (double)(int64_t)(random_bits(seed, index) >> 11) * 0x1p-53;
}

enum { SEED_EDGES = 1, SEED_WEIGHTS, SEED_POINTS, SEED_VECTOR };

// Returns the length of a row, and writes its columns in increasing order unless `column` is NULL.
typedef int RowPattern(const void *shape, int32_t row, int32_t *column);

// A square matrix with its values left unset.
bool build_pattern(RowPattern *pattern, const void *shape, int32_t rows, int threads, Csr *a, Error *error);

// Makes a symmetric pattern with a full diagonal a graph Laplacian: weights uniform in [0.5, 1.5), and 1e-4
// added to the diagonal.
void set_laplacian_values(const Csr *a, int threads);
