// The conversion from CSR to node tiles, and the operator's life.
#include "spmv/nodes/node_tiles.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/memory.h"
#include "runtime/primitives.h"
#include "spmv/nodes/layout_loops.h"

static const NodeKernel *kernel_of(const NodeOperator *m) {
#ifdef CGSOLVE_CUDA
    if (m->base.device->is_gpu)
        return m->base.width_bits      ? &columns_kernel_gpu
               : m->tiles.one_triangle ? &triangle_kernel_gpu
                                       : &node_kernel_gpu;
#endif
    return m->base.width_bits ? &columns_kernel_cpu : &node_kernel_cpu;
}

static void free_tiles(const NodeOperator *m) {
    const NodeTiles *a = &m->tiles;
    device_free_each(m->base.device, a->held_start, a->first_node, a->columns, a->values, m->scratch,
                     m->diagonal);
}

static void describe_layout(NodeOperator *m) {
    const NodeTiles *a = &m->tiles;
    const int value_bytes = (int)precision_bytes(a->precision);
    const double vectors = a->one_triangle ? 5 : 0; // x is bounded, and y is cleared, added to and read
    m->base.bytes_read = (double)(a->count << tile_bits(a)) * (a->size * a->size * value_bytes + 4) +
                         vectors * value_bytes * m->base.rows;
    m->statistics.omega = 1 << a->omega_bits;
    m->statistics.sigma = 1 << a->sigma_bits;
    m->statistics.node_size = a->size;
    m->statistics.one_triangle = a->one_triangle;
    (void)snprintf(m->statistics.layout, sizeof m->statistics.layout, "%d x %d blocks%s, %d-bit values",
                   a->size, a->size, a->one_triangle ? " of one triangle" : "", 8 * value_bytes);
}

static void *allocate_tiles(NodeOperator *m, size_t block_bytes) {
    const size_t tile_bytes = block_bytes << tile_bits(&m->tiles);
    char *tiles = device_alloc(m->base.device, m->tiles.count, tile_bytes);
    if (tiles)
        device_fill(m->base.device, tiles + (size_t)(m->tiles.count - 1) * tile_bytes, 0,
                    tile_bytes); // the tail
    return tiles;
}

// All but the values.
static void lay_out(NodeOperator *m, StageClock *clock) {
    Device *device = m->base.device;
    NodeTiles *a = &m->tiles;
    const int32_t nodes = a->pattern.rows;
    const int lanes = node_lanes(m);
    int64_t held = 0;
    kernel_of(m)->shape(a);
    m->base.apply = kernel_of(m)->apply;
    a->held_start = row_lengths_alloc(device, nodes);
    count_held_blocks(device, nodes, (NodeLayout){.tiles = *a});
    exclusive_scan64(device, a->held_start, (int64_t)nodes + 1);
    if (!device_ok(device) || !device_download(device, &held, a->held_start + nodes, sizeof held))
        return;
    a->count = divide_up(held, (int64_t)1 << tile_bits(a));
    a->first_node = device_alloc(device, a->count + 1, sizeof *a->first_node);
    find_first_nodes(device, a->count + 1, (NodeLayout){.tiles = *a});
    end_stage_in(clock, &m->statistics.conversion.tile_ptr);

    a->columns = allocate_tiles(m, sizeof *a->columns);
    a->values = allocate_tiles(m, precision_bytes(a->precision) * a->size * a->size);
    m->scratch = kernel_of(m)->create_scratch ? kernel_of(m)->create_scratch(m) : NULL;
    end_stage_in(clock, &m->statistics.conversion.allocation);
    place_block_columns(device, (int64_t)nodes * lanes, (NodeLayout){.tiles = *a, .lanes = lanes});
    end_stage_in(clock, &m->statistics.conversion.tile_desc);
    describe_layout(m);
}

// Values that don't suit one triangle are held in full, as are all that follow them. Without room for that,
// the tiles stay as they were.
static double store_values(NodeOperator *m, const double *values, StageClock *clock) {
    double largest = 0;
    const bool held = node_tiles_store(m, values, &largest);
    end_stage_in(clock, &m->statistics.conversion.transpose);
    if (held || !isfinite(largest) || !device_ok(m->base.device))
        return largest;
    NodeOperator full = *m;
    full.tiles = (NodeTiles){m->tiles.size,      m->tiles.precision, m->tiles.pattern,
                             m->tiles.row_start, m->tiles.present,   .one_triangle = false};
    full.scratch = full.diagonal = NULL;
    full.base.fixed_point_error = 0;
    full.base.revision++;
    lay_out(&full, clock);
    if (!device_ok(m->base.device)) {
        free_tiles(&full);
        return largest;
    }
    free_tiles(m);
    *m = full;
    node_tiles_store(m, values, &largest);
    end_stage_in(clock, &m->statistics.conversion.transpose);
    return largest;
}

static double set_values(Operator *base, const double *values, double *diagonal) {
    const double largest = store_values((NodeOperator *)base, values, &(StageClock){0});
    if (diagonal)
        node_tiles_diagonal(base, diagonal);
    return largest;
}

// Products need none of it.
static void forget_rows(NodeOperator *m) {
    csr_device_free(m->base.device, &m->tiles.pattern);
    device_free_each(m->base.device, m->tiles.row_start, m->tiles.present, m->census);
    m->tiles.row_start = NULL, m->tiles.present = NULL, m->census = NULL;
}

static void destroy(Operator *base) {
    NodeOperator *m = (NodeOperator *)base;
    free_tiles(m);
    forget_rows(m);
    free(m);
}

static const EntryAccess ENTRIES = {node_tiles_residual, set_values, node_tiles_diagonal, node_tiles_export};

// Keeps what says where the blocks' entries lie in CSR, after which its columns can go.
static void remember_rows(NodeOperator *m, Csr *a, bool adopt) {
    Device *device = m->base.device;
    NodeTiles *tiles = &m->tiles;
    const int lanes = node_lanes(m);
    if (a->nnz < tiles->pattern.nnz * tiles->size * tiles->size) {
        tiles->present = device_alloc(device, tiles->pattern.nnz, tiles->size);
        mark_present_entries(device, (int64_t)tiles->pattern.rows * lanes, (NodeLayout){*tiles, *a, lanes});
    }
    if (adopt) {
        tiles->row_start = a->row_start;
        device_free(device, a->column);
        a->row_start = NULL, a->column = NULL;
    } else {
        tiles->row_start = device_alloc(device, (int64_t)a->rows + 1, sizeof *a->row_start);
        device_copy(device, tiles->row_start, a->row_start, ((size_t)a->rows + 1) * sizeof *a->row_start);
    }
}

Operator *node_tiles_create(Device *device, Csr *a, bool adopt, int size, const OperatorOptions *options) {
    StageClock clock = start_stage_clock(device, options);
    Csr pattern = node_pattern(device, a, &(Nodes){.size = size, .count = a->rows / size},
                               options->width_bits ? INT64_MAX : LONGEST_NODE_ROW);
    NodeOperator *m = pattern.row_start ? host_zeroed(&device->error, 1, sizeof *m) : NULL;
    if (!m) {
        csr_device_free(device, &pattern);
        return NULL;
    }
    m->base = operator_base(device, a, options);
    m->base.destroy = destroy;
    m->base.entries = options->width_bits ? NULL : &ENTRIES;
    m->base.csr5 = &m->statistics;
    m->tiles = (NodeTiles){size, options->precision, pattern,
                           .one_triangle = triangle_is_worth_trying(device, a, options)};
    m->census = device_alloc(device, 1, sizeof *m->census);
    remember_rows(m, a, adopt);
    end_stage_in(&clock, &m->statistics.conversion.tile_desc);
    lay_out(m, &clock);
    store_values(m, a->value, &clock);
    if (adopt)
        csr_device_free(device, a);
    if (!m->base.entries)
        forget_rows(m);
    if (device_ok(device))
        return &m->base;
    destroy(&m->base);
    return NULL;
}
