// M is the block diagonal of A, held as explicit inverses.
#include <stdio.h>
#include <stdlib.h>

#include "precond/block_jacobi_loops.h"
#include "precond/preconditioner.h"
#include "runtime/memory.h"

enum {
    LARGEST_BLOCK = 256, // one thread inverts a block, in cubic time
    LARGEST_NATURAL_BLOCK = 32,
    LARGEST_JOINED_BLOCK = 8,
};

typedef struct {
    Preconditioner base;
    int32_t rows;
    BlockLayout blocks;
} BlockJacobi;

// On the host.
typedef struct {
    int32_t rows, count, largest;
    int32_t *first_row;
    int64_t *first_entry;
    const char *origin;
} BlockPartition;

static void add_block(BlockPartition *p, int32_t size) {
    p->first_row[p->count + 1] = p->first_row[p->count] + size;
    p->first_entry[p->count + 1] = p->first_entry[p->count] + (int64_t)size * size;
    p->largest = (int32_t)max64(p->largest, size);
    p->count++;
}

static void partition_evenly(BlockPartition *p, int size) {
    p->origin = "of the size asked for";
    while (p->first_row[p->count] < p->rows)
        add_block(p, (int32_t)min64(size, p->rows - p->first_row[p->count]));
}

static int32_t twins_from(const uint8_t *relation, int32_t row, int32_t rows) {
    int32_t size = 1;
    while (size < LARGEST_NATURAL_BLOCK && size < rows - row && relation[row + size] == ROW_TWIN)
        size++;
    return size;
}

// The unknowns of one mesh node have rows with the same pattern. Where few rows are such twins, the blocks
// would be Jacobi's, so coupled neighbours are joined.
static void partition_naturally(BlockPartition *p, const uint8_t *relation) {
    int64_t twins = 0;
    for (int32_t i = 0; i < p->rows; i++)
        twins += relation[i] == ROW_TWIN;
    const bool join = 4 * twins < p->rows;
    p->origin = join ? "joined from coupled neighbours" : "from rows with the same pattern";
    for (int32_t row = 0; row < p->rows; row = p->first_row[p->count]) {
        int32_t size = twins_from(relation, row, p->rows);
        while (join && size < p->rows - row && relation[row + size] == ROW_COUPLED) {
            const int32_t more = twins_from(relation, row + size, p->rows);
            if (size + more > LARGEST_JOINED_BLOCK)
                break;
            size += more;
        }
        add_block(p, size);
    }
}

static void find_natural_blocks(Device *device, const Csr *a, BlockPartition *p) {
    uint8_t *on_device = device_alloc(device, a->rows, 1), *relation = host_alloc(&device->error, a->rows, 1);
    relate_rows(device, a->rows, (RowRelations){*a, on_device});
    if (device_download(device, relation, on_device, (size_t)a->rows))
        partition_naturally(p, relation);
    device_free(device, on_device);
    free(relation);
}

static bool partition_rows(Device *device, const Csr *a, int block_size, BlockPartition *p) {
    p->rows = a->rows;
    p->first_row = host_zeroed(&device->error, (int64_t)a->rows + 1, sizeof *p->first_row);
    p->first_entry = host_zeroed(&device->error, (int64_t)a->rows + 1, sizeof *p->first_entry);
    if (!p->first_row || !p->first_entry)
        return false;
    if (block_size > 0)
        partition_evenly(p, block_size);
    else
        find_natural_blocks(device, a, p);
    return device_ok(device);
}

static void upload_layout(Device *device, const BlockPartition *p, BlockLayout *blocks) {
    const int64_t bounds = (int64_t)p->count + 1;
    blocks->first_row = device_uploaded(device, p->first_row, bounds, sizeof *p->first_row);
    blocks->first_entry = device_uploaded(device, p->first_entry, bounds, sizeof *p->first_entry);
    blocks->block_of = device_alloc(device, p->rows, sizeof *blocks->block_of);
    blocks->inverse = device_alloc(device, p->first_entry[p->count], precision_bytes(blocks->precision));
}

// Returns how many blocks could not be inverted.
static int32_t invert(const PreconditionerSetup *setup, const Csr *a, const BlockPartition *p,
                      const BlockLayout *blocks) {
    Device *device = setup->a->device;
    const bool single = blocks->precision == PRECISION_SINGLE;
    const bool negative = diagonal_is_mostly_negative(setup->facts);
    double *wide = single ? device_alloc(device, p->first_entry[p->count], sizeof *wide) : NULL;
    const BlockInversion job = {
        .matrix = *a,
        .blocks = *blocks,
        .shape = setup->shape,
        .sign = setup->shape == SHAPE_DEFINITE && negative ? -1 : 1,
        .negligible = single ? 64 * (double)FLT_EPSILON : 4096 * DBL_EPSILON,
        .for_zero = one_in_scale(setup->a),
        .dense = single ? wide : blocks->inverse,
        .scales = device_alloc(device, 2 * (int64_t)a->rows, sizeof(double)),
        .exchanged = device_alloc(device, a->rows, sizeof(int32_t)),
        .fallen_back = device_zeroed(device, 1, sizeof(int32_t)),
    };
    (a->is_complex ? invert_complex_blocks : invert_blocks)(device, p->count, job);
    int32_t fallen_back = 0;
    device_download(device, &fallen_back, job.fallen_back, sizeof fallen_back);
    device_free_each(device, wide, job.scales, job.exchanged, job.fallen_back);
    return fallen_back;
}

static void describe(BlockJacobi *m, const PreconditionerSetup *setup, const BlockPartition *p,
                     int32_t fallen_back) {
    const double entry = (double)precision_bytes(m->blocks.precision);
    m->base.bytes_moved =
        entry * (double)p->first_entry[p->count] + (2 * entry + 4) * p->rows + 12.0 * p->count;
    snprintf(m->base.description, sizeof m->base.description,
             "%s blocks %s: %.1f rows on average, %d at most", grouped(p->count).text, p->origin,
             p->rows / fmax(p->count, 1), p->largest);
    if (fallen_back > 0)
        add_warning(setup->warnings,
                    "block-Jacobi uses only the diagonal of %d of its %d blocks, which are %s", fallen_back,
                    p->count, shape_is_hermitian(setup->shape) ? "singular or indefinite" : "singular");
}

static void block_jacobi_apply(Preconditioner *base, const void *r, void *z, const int *skip) {
    const BlockJacobi *m = (const BlockJacobi *)base;
    (m->blocks.precision == PRECISION_COMPLEX ? multiply_complex_blocks : multiply_blocks)(
        base->device, m->rows, (BlockProduct){m->blocks, r, z, skip});
}

static void block_jacobi_destroy(Preconditioner *base) {
    BlockJacobi *m = (BlockJacobi *)base;
    device_free_each(base->device, m->blocks.first_row, m->blocks.first_entry, m->blocks.block_of,
                     m->blocks.inverse);
}

Preconditioner *block_jacobi_create(const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    if (min64(setup->block_size, setup->a->rows) > LARGEST_BLOCK) {
        fail(&device->error, STATUS_BAD_ARGUMENT,
             "the block size is %d, but block-Jacobi takes at most %d: use ilu for wider coupling",
             setup->block_size, LARGEST_BLOCK);
        return NULL;
    }
    BlockJacobi *m = host_zeroed(&device->error, 1, sizeof *m);
    if (!m)
        return NULL;
    m->base = (Preconditioner){
        .device = device, .apply = block_jacobi_apply, .destroy = block_jacobi_destroy, .capturable = true};
    m->rows = setup->a->rows;
    m->blocks.precision = setup->a->precision;
    Csr a = {0};
    BlockPartition p = {0};
    if (preconditioner_matrix(setup, &a) && partition_rows(device, &a, setup->block_size, &p)) {
        upload_layout(device, &p, &m->blocks);
        describe(m, setup, &p, invert(setup, &a, &p, &m->blocks));
    }
    csr_device_free(device, &a);
    free(p.first_row);
    free(p.first_entry);
    return &m->base;
}
