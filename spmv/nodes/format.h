// Node tiles: CSR5 whose entry is a dense block with one column index. docs/csr5.md describes them.
//
// The held blocks, in the pattern's order, are cut into tiles of omega lanes with sigma blocks each. A
// block's place is its number in that order. A node that holds no block of the matrix gets one of zeros, and
// the tail is padded with such blocks, which end no row.
#pragma once

#include "matrices/node_pattern.h"
#include "runtime/lanes.h"
#include "spmv/operator.h"

BEGIN_C

enum { LARGEST_TILE_NODE = 6 };

// Calls `action(size, ...)` with a constant size, so that its loops over a block unroll.
#define WITH_NODE_SIZE(size, action, ...)                                                                    \
    ((size) == 2   ? action(2, __VA_ARGS__)                                                                  \
     : (size) == 3 ? action(3, __VA_ARGS__)                                                                  \
     : (size) == 4 ? action(4, __VA_ARGS__)                                                                  \
                   : action(6, __VA_ARGS__))

// In a column word, it marks the last block of a node's row.
#define ROW_END 0x80000000U

// The arrays are on the device.
typedef struct {
    int size;
    Precision precision;

    // The matrix that the tiles stand for.
    Csr pattern;        // of all its blocks, with no values
    int64_t *row_start; // of its own rows
    uint8_t *present;   // for each row of each block, a bit for each entry; NULL where none is missing

    bool one_triangle; // blocks below the diagonal are not held
    int omega_bits, sigma_bits,
        piece_bits;      // each is a power of two; a piece is a lane's values that lie together
    int64_t count;       // tiles
    int64_t *held_start; // the place of each node's first block, and then the number of blocks
    int32_t *first_node; // of each tile, and then the number of nodes
    uint32_t *columns;   // in order, so that a lane's lie together
    void *values;        // a block's lie column by column
} NodeTiles;

PORTABLE int tile_bits(const NodeTiles *a) {
    return a->omega_bits + a->sigma_bits;
}

// Of the entry in row p and column q of a block.
PORTABLE int64_t value_place(int size, const NodeTiles *a, int64_t place, int p, int q) {
    const int lane = (int)(place >> a->sigma_bits) & ((1 << a->omega_bits) - 1);
    const int in_lane = (((int)place & ((1 << a->sigma_bits) - 1)) * size + q) * size + p;
    const int piece = (in_lane >> a->piece_bits << a->omega_bits) + lane;
    return (place >> tile_bits(a) << tile_bits(a)) * size * size + (piece << a->piece_bits) +
           (in_lane & ((1 << a->piece_bits) - 1));
}

// Of the pattern's block k, which must be held.
PORTABLE int64_t place_of_block(const NodeTiles *a, int64_t node, int64_t k) {
    return a->held_start[node + 1] - (a->pattern.row_start[node + 1] - k);
}

// What storing the values finds. Magnitudes order as their bits do, with NaN above infinity.
typedef struct {
    int64_t largest_bits;
    // The rest is for one triangle. These are extremes of the rows' sums of magnitudes: with the diagonal,
    // and with it apart. The smallest is over the rows that then have any, and always counts the diagonal.
    int64_t largest_row_bits[2], smallest_row_bits[2];
    int64_t most_blocks; // in a row
    int64_t unsuitable;  // the matrix isn't symmetric, or lacks a diagonal block
} NodeCensus;

// With one triangle, a row's sum in units of fixed point is below 2 to this power.
enum { FIXED_POINT_BITS = 62 };

typedef struct {
    Operator base;
    Csr5Statistics statistics;
    NodeTiles tiles;
    // The rest is on the device.
    NodeCensus *census;
    void *scratch;    // the product's own
    double *diagonal; // with one triangle, where that is summed apart; otherwise NULL
} NodeOperator;

// A way to multiply node tiles.
typedef struct {
    void (*shape)(NodeTiles *a);                    // sets omega, sigma and the piece
    void *(*create_scratch)(const NodeOperator *m); // for device_free(); may be NULL
    void (*apply)(Operator *base, const Product *product);
} NodeKernel;

extern const NodeKernel node_kernel_cpu, node_kernel_gpu, triangle_kernel_gpu, columns_kernel_cpu,
    columns_kernel_gpu;

// For loops over the nodes' rows: a lane takes one block of a usual row, or two.
static inline int node_lanes(const NodeOperator *m) {
    return lanes_for(m->base.device, m->tiles.pattern.rows, ENTRIES_OF_A_LANE * m->tiles.pattern.nnz);
}

// entries.c

// Whether the tiles hold these values, which they don't as one triangle unless that suits them.
bool node_tiles_store(NodeOperator *m, const double *values, double *largest);
void node_tiles_residual(Operator *base, Residual residual);
void node_tiles_diagonal(Operator *base, double *diagonal);
void node_tiles_export(Operator *base, Csr *csr);

END_C
