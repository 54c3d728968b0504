// The product for several columns on the CPU. A thread takes the rows that end in a tile whole.
#include "runtime/isa.h"
#include "runtime/threads.h"
#include "spmv/columns/columns.h"
#include "spmv/nodes/format.h"

enum { TILE_BITS = 11, PARALLEL_TILES = 8 };

#define Real double
#define NAMED(name) name##_double
#include "spmv/columns/kernel_cpu.h"

#define Real float
#define NAMED(name) name##_single
#include "spmv/columns/kernel_cpu.h"

static void shape_tiles(NodeTiles *a) {
    a->sigma_bits = TILE_BITS;
}

static void multiply(Operator *base, const Product *product) {
    const NodeTiles *a = &((NodeOperator *)base)->tiles;
    if (product->skip && *product->skip)
        return;
#pragma omp parallel for schedule(static)                                                                    \
    num_threads(threads_granted(a->count < PARALLEL_TILES ? 1 : base->device->threads, 2 * base->nnz))
    for (int64_t tile = 0; tile < a->count; tile++)
        (a->precision == PRECISION_SINGLE ? multiply_tile_single : multiply_tile_double)(a, tile, product);
}

const NodeKernel columns_kernel_cpu = {shape_tiles, NULL, multiply};
