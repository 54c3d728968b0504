// The entries of node tiles: storing them, reading them back, and the compensated residual.
#include "spmv/nodes/entries_loops.h"

// With one triangle, rows are summed in fixed point, with one unit for all rows. That is as good as floating
// point for a row that is 2^8 times smaller than the largest, and a solve bears a few bits less.
static const double MOST_ROW_RATIO = 0x1p14;

// The unit stays in double's range.
static const double ROW_RANGE = 0x1p900;

static NodeAccess access_to(const NodeOperator *m) {
    return (NodeAccess){.tiles = m->tiles, .lanes = node_lanes(m)};
}

static int64_t turns_of(const NodeAccess *access) {
    return (int64_t)access->tiles.pattern.rows * access->lanes;
}

static double from_bits(int64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool one_unit_serves(const NodeCensus *census, bool apart) {
    const double largest = from_bits(census->largest_row_bits[apart]);
    return largest < ROW_RANGE && largest * ROW_RANGE > 1 &&
           largest <= MOST_ROW_RATIO * from_bits(census->smallest_row_bits[apart]);
}

// Penalties and identity rows are far from the others in size, and call for a diagonal in floating point.
static bool prepare_fixed_point(NodeOperator *m, const NodeCensus *census) {
    const bool apart = m->diagonal || !one_unit_serves(census, false);
    if (census->unsuitable || !one_unit_serves(census, apart))
        return false;
    if (apart && !m->diagonal) {
        m->diagonal = device_alloc(m->base.device, m->base.rows, sizeof *m->diagonal);
        m->base.bytes_read += (double)m->base.rows * sizeof *m->diagonal;
        m->base.revision++;
    }
    if (apart)
        node_tiles_diagonal(&m->base, m->diagonal);
    // Each block's term is off by half a unit, and x's bound is at most twice too large.
    const int exponent = ilogb(from_bits(census->largest_row_bits[apart])) + 1;
    m->base.fixed_point_error = ldexp((double)census->most_blocks, exponent - FIXED_POINT_BITS);
    return true;
}

#define STORE_VALUES(size, ...) store_node_values_##size(__VA_ARGS__)

bool node_tiles_store(NodeOperator *m, const double *values, double *largest) {
    Device *device = m->base.device;
    NodeCensus census = {.smallest_row_bits = {INT64_MAX, INT64_MAX}};
    NodeAccess access = access_to(m);
    access.values = values;
    access.factor = power_of_two(m->base.scale_exponent);
    access.census = m->census;
    device_upload(device, m->census, &census, sizeof census);
    if (m->tiles.size == 1)
        store_node_values_1(device, turns_of(&access), access);
    else
        WITH_NODE_SIZE(m->tiles.size, STORE_VALUES, device, turns_of(&access), access);
    device_download(device, &census, m->census, sizeof census);
    *largest = from_bits(census.largest_bits);
    return !m->tiles.one_triangle || prepare_fixed_point(m, &census);
}

void node_tiles_residual(Operator *base, Residual residual) {
    NodeAccess access = access_to((NodeOperator *)base);
    access.residual = residual;
    write_node_residual(base->device, turns_of(&access), access);
}

void node_tiles_diagonal(Operator *base, double *diagonal) {
    NodeAccess access = access_to((NodeOperator *)base);
    access.diagonal = diagonal;
    read_node_diagonal(base->device, base->rows, access);
}

void node_tiles_export(Operator *base, Csr *csr) {
    NodeAccess access = access_to((NodeOperator *)base);
    access.exported = *csr;
    device_copy(base->device, csr->row_start, access.tiles.row_start,
                ((size_t)base->rows + 1) * sizeof(int64_t));
    export_node_rows(base->device, turns_of(&access), access);
}
