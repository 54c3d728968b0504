#pragma once

#include <string.h>

#include "runtime/lanes.h"
#include "spmv/nodes/format.h"
#include "spmv/power_of_two.h"

typedef struct {
    NodeTiles tiles;
    int lanes;
    const double *values; // in CSR order
    PowerOfTwo factor;
    NodeCensus *census;
    Csr exported;
    Residual residual;
    double *diagonal;
} NodeAccess;

LOOP_FUNCTION int64_t magnitude_bits(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT64_MAX;
}

LOOP_FUNCTION int count_bits(unsigned byte) {
    const unsigned pairs = byte - (byte >> 1 & 0x55), nibbles = (pairs & 0x33) + (pairs >> 2 & 0x33);
    return (int)((nibbles + (nibbles >> 4)) & 0xf);
}

// Where a row of a block lies in CSR, and which of its entries are there.
typedef struct {
    int64_t start;
    unsigned present;
} BlockRow;

LOOP_FUNCTION BlockRow block_row(int size, const NodeTiles *a, int64_t node, int64_t k, int p) {
    const int64_t row = node * size + p, first = a->pattern.row_start[node];
    BlockRow found = {a->row_start[row], (1U << size) - 1};
    if (!a->present || a->row_start[row + 1] - found.start == length_of_row(&a->pattern, node) * size) {
        found.start += (k - first) * size;
        return found;
    }
    for (int64_t earlier = first; earlier < k; earlier++)
        found.start += count_bits(a->present[earlier * size + p]);
    found.present = a->present[k * size + p];
    return found;
}

LOOP_FUNCTION void read_block_row(int size, const NodeAccess *a, int64_t node, int64_t k, int p,
                                  double *row) {
    BlockRow from = block_row(size, &a->tiles, node, k, p);
    for (int q = 0; q < size; q++)
        row[q] = from.present >> q & 1 ? a->values[from.start++] : 0;
}

// Returns whether block k has a mirror image, and below the diagonal also whether `block` is that transposed.
LOOP_FUNCTION bool mirror_agrees(int size, const NodeAccess *a, int64_t node, int64_t k,
                                 const double *block) {
    const int32_t other = a->tiles.pattern.column[k];
    const int64_t mirror = other == node ? k : find_entry(&a->tiles.pattern, other, node);
    if (mirror < 0 || other >= node)
        return mirror >= 0;
    bool agrees = true;
    UNROLLED
    for (int q = 0; q < size; q++) {
        double row[LARGEST_TILE_NODE];
        read_block_row(size, a, other, mirror, q, row);
        for (int p = 0; p < size; p++)
            agrees &= row[p] == block[p * size + q];
    }
    return agrees;
}

// What one lane has seen of a node's rows.
typedef struct {
    int64_t largest_bits;
    double diagonal[LARGEST_TILE_NODE], others[LARGEST_TILE_NODE]; // sums of magnitudes
    int unsymmetric, has_diagonal;
} RowTally;

LOOP_FUNCTION void store_block(int size, const NodeAccess *a, int64_t node, int64_t k, RowTally *tally) {
    const NodeTiles *tiles = &a->tiles;
    const bool held = !tiles->one_triangle || tiles->pattern.column[k] >= node,
               central = tiles->pattern.column[k] == node;
    tally->has_diagonal |= central;
    double block[LARGEST_TILE_NODE * LARGEST_TILE_NODE];
    UNROLLED
    for (int p = 0; p < size; p++)
        read_block_row(size, a, node, k, p, block + (ptrdiff_t)p * size);
    if (tiles->one_triangle)
        tally->unsymmetric |= !mirror_agrees(size, a, node, k, block);
    const int64_t place = place_of_block(tiles, node, k);
    UNROLLED
    for (int e = 0; e < size * size; e++) {
        const int p = e % size, q = e / size;
        const double value = block[p * size + q];
        tally->largest_bits = max64(tally->largest_bits, magnitude_bits(value));
        tally->diagonal[p] += central && p == q ? fabs(value) : 0;
        tally->others[p] += central && p == q ? 0 : fabs(value);
        if (held)
            store_real(tiles->values, tiles->precision, value_place(size, tiles, place, p, q),
                       times_power(value, a->factor));
    }
}

LOOP_FUNCTION void report_rows(int size, const NodeAccess *a, Lane lane, const RowTally *tally) {
    NodeCensus *census = a->census;
    int64_t largest[2] = {0, 0}, smallest[2] = {INT64_MAX, INT64_MAX};
    UNROLLED
    for (int p = 0; p < size; p++) {
        const double others = lanes_sum(lane, tally->others[p]),
                     whole = others + lanes_sum(lane, tally->diagonal[p]);
        UNROLLED
        for (int apart = 0; apart < 2; apart++) {
            const int64_t summed = magnitude_bits(apart ? others : whole);
            largest[apart] = max64(largest[apart], summed);
            smallest[apart] = summed ? min64(smallest[apart], magnitude_bits(whole)) : smallest[apart];
        }
    }
    const int64_t blocks = length_of_row(&a->tiles.pattern, lane.row);
    const bool has_diagonal = lanes_max(lane, tally->has_diagonal);
    if (tally->unsymmetric || (blocks > 0 && !has_diagonal))
        atomic_max64(&census->unsuitable, 1);
    if (lane.index > 0)
        return;
    UNROLLED
    for (int apart = 0; apart < 2; apart++) {
        atomic_max64(&census->largest_row_bits[apart], largest[apart]);
        atomic_min64(&census->smallest_row_bits[apart], smallest[apart]);
    }
    atomic_max64(&census->most_blocks, blocks);
}

#define FOR_EACH_BLOCK(k, pattern, lane)                                                                     \
    for (int64_t k = (pattern).row_start[(lane).row] + (lane).index;                                         \
         (k) < (pattern).row_start[(lane).row + 1]; (k) += (lane).count)

LOOP_FUNCTION void store_node(int size, const NodeAccess *a, Lane lane) {
    RowTally tally = {0, {0}, {0}, 0, 0};
    FOR_EACH_BLOCK (k, a->tiles.pattern, lane)
        store_block(size, a, lane.row, k, &tally);
    const int64_t largest = lanes_max(lane, tally.largest_bits);
    if (lane.index == 0)
        atomic_max64(&a->census->largest_bits, largest);
    if (a->tiles.one_triangle)
        report_rows(size, a, lane, &tally);
}

// A loop for each size, since the largest takes many registers.
#define STORE_LOOP(size)                                                                                     \
    LOOP(store_node_values_##size, NodeAccess) {                                                             \
        store_node(size, &a, lane_of(i, a.lanes));                                                           \
    }
STORE_LOOP(1)
STORE_LOOP(2)
STORE_LOOP(3)
STORE_LOOP(4)
STORE_LOOP(6)

// Where the tiles have the pattern's block k: as it is, or transposed in its mirror image.
typedef struct {
    int64_t place;
    bool transposed;
} BlockPlace;

LOOP_FUNCTION BlockPlace held_block(const NodeTiles *a, int64_t node, int64_t k) {
    const int32_t other = a->pattern.column[k];
    const bool transposed = a->one_triangle && other < node;
    const BlockPlace held = {transposed ? place_of_block(a, other, entry_up_to(&a->pattern, other, node))
                                        : place_of_block(a, node, k),
                             transposed};
    return held;
}

LOOP_FUNCTION double held_value(int size, const NodeTiles *a, BlockPlace block, int p, int q) {
    return load_real(a->values, a->precision,
                     value_place(size, a, block.place, block.transposed ? q : p, block.transposed ? p : q));
}

LOOP_FUNCTION void export_node(int size, const NodeAccess *a, Lane lane) {
    const NodeTiles *tiles = &a->tiles;
    FOR_EACH_BLOCK (k, tiles->pattern, lane) {
        const BlockPlace block = held_block(tiles, lane.row, k);
        const int32_t leading = tiles->pattern.column[k] * size;
        for (int p = 0; p < size; p++) {
            BlockRow to = block_row(size, tiles, lane.row, k, p);
            double row[LARGEST_TILE_NODE];
            for (int q = 0; q < size; q++)
                row[q] = held_value(size, tiles, block, p, q);
            for (int q = 0; q < size; q++) {
                if (to.present >> q & 1) {
                    a->exported.column[to.start] = leading + q;
                    a->exported.value[to.start++] = row[q];
                }
            }
        }
    }
}

LOOP(export_node_rows, NodeAccess) {
    WITH_NODE_SIZE(a.tiles.size, export_node, &a, lane_of(i, a.lanes));
}

LOOP(read_node_diagonal, NodeAccess) {
    const int size = a.tiles.size, node = (int)i / size, p = (int)i % size;
    const int64_t k = find_entry(&a.tiles.pattern, node, node);
    a.diagonal[i] = k < 0 ? 0 : held_value(size, &a.tiles, held_block(&a.tiles, node, k), p, p);
}

LOOP_FUNCTION Compensated lanes_compensated_sum(Lane lane, Compensated own) {
    for (int distance = lane.count / 2; distance; distance /= 2) {
        const Compensated other = {lanes_swap(lane, own.sum, distance), lanes_swap(lane, own.lost, distance),
                                   lanes_swap(lane, own.slack, distance)};
        own = compensated_add(own, other);
    }
    return own;
}

// Each row gathers all its own terms, so it is as accurate with one triangle as in full.
LOOP_FUNCTION void residual_of_node(int size, const NodeAccess *a, Lane lane) {
    const NodeTiles *tiles = &a->tiles;
    Compensated sum[LARGEST_TILE_NODE] = {{0, 0, 0}};
    FOR_EACH_BLOCK (k, tiles->pattern, lane) {
        const BlockPlace block = held_block(tiles, lane.row, k);
        const double *x = a->residual.x + (int64_t)tiles->pattern.column[k] * size;
        UNROLLED
        for (int e = 0; e < size * size; e++) {
            const double value = held_value(size, tiles, block, e % size, e / size), factor = x[e / size];
            sum[e % size] =
                compensated_add(sum[e % size], compensated_product(value, value != 0 ? factor : 0));
        }
    }
    UNROLLED
    for (int p = 0; p < size; p++) {
        const int64_t row = lane.row * size + p;
        const Compensated total = lanes_compensated_sum(lane, sum[p]);
        if (lane.index == 0)
            finish_residual(a->residual, row, total);
    }
}

LOOP(write_node_residual, NodeAccess) {
    WITH_NODE_SIZE(a.tiles.size, residual_of_node, &a, lane_of(i, a.lanes));
}
