// check_product(): one product with seeded vectors, against the reference.
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"
#include "spmv/reference.h"
#include "tests/unit/spmv/spmv_trials.h"

enum { X, Z, SCALE, ADD, DOT_WITH, Y, VECTORS };
enum { GUARD_ENTRIES = 40 };

// All that a product reads and writes, in one block, so that one copy moves it.
typedef struct {
    size_t start[VECTORS], sums_start, skip_start, bytes;
} VectorLayout;

static VectorLayout lay_out_workspace(const Operator *op, int features) {
    VectorLayout layout = {0};
    for (int v = 0; v < VECTORS; v++) {
        const int64_t count = (v == X ? op->columns : op->rows) + GUARD_ENTRIES;
        layout.start[v] = layout.bytes + (features & MISALIGNED ? precision_bytes(op->precision) : 0);
        layout.bytes += divide_up(count * (int64_t)precision_bytes(op->precision), 256) * 256;
    }
    layout.sums_start = layout.bytes;
    layout.skip_start = layout.sums_start + 2 * sizeof(double);
    layout.bytes = layout.skip_start + sizeof(int);
    return layout;
}

static Product product_in(char *block, const VectorLayout *layout, int features) {
    return (Product){
        .alpha = features & WITH_ALPHA ? -2 : 1,
        .beta = features & WITH_BETA ? 0.5 : 0,
        .x = block + layout->start[X],
        .z = block + layout->start[Z],
        .y = block + layout->start[features & Y_IS_Z ? Z : (features & Y_IS_ADD ? ADD : Y)],
        .scale = features & WITH_SCALE ? block + layout->start[SCALE] : NULL,
        .add = features & WITH_ADD ? block + layout->start[ADD] : NULL,
        .dot_with = features & WITH_SUMS ? block + layout->start[DOT_WITH] : NULL,
        .sums = features & WITH_SUMS ? (double *)(block + layout->sums_start) : NULL,
        .skip = features & (SKIPPED | NOT_SKIPPED) ? (int *)(block + layout->skip_start) : NULL,
    };
}

static double draw_entry(const Trial *trial, uint64_t *seed) {
    static const double integers[] = {-3, -2, -1, 1, 2, 3};
    return trial->exact ? integers[test_random(seed) % 6] : 2 * test_uniform(seed) - 1;
}

// Whatever the product has no reason to read stays NaN, unused entries of x included. cuSPARSE and one
// triangle make no such promise.
static void fill_workspace(const Trial *trial, char *block, const VectorLayout *layout, int features) {
    const Precision precision = trial->op->precision;
    uint64_t seed = 7;
    memset(block, 0xff, layout->bytes);
    if (!trial->op->csr5 || trial->op->csr5->one_triangle)
        memset(block + layout->start[X], 0, trial->a->columns * precision_bytes(precision));
    for (int64_t k = 0; k < trial->a->nnz; k++)
        store_real(block + layout->start[X], precision, trial->a->column[k], draw_entry(trial, &seed));
    static const int needed_by[] = {
        [Z] = WITH_BETA, [SCALE] = WITH_SCALE, [ADD] = WITH_ADD, [DOT_WITH] = WITH_SUMS};
    for (int v = Z; v <= DOT_WITH; v++)
        for (int32_t row = 0; row < trial->a->rows && (features & needed_by[v]); row++)
            store_real(block + layout->start[v], precision, row, draw_entry(trial, &seed));
    *(int *)(block + layout->skip_start) = features & SKIPPED ? 3 : 0;
}

static void add_term(ReferenceRow *row, long double term) {
    row->sum += term;
    row->magnitude += fabsl(term);
    row->terms++;
}

static void scale_row(ReferenceRow *row, double factor) {
    row->sum *= factor;
    row->magnitude *= fabs(factor);
    row->allowance *= fabs(factor);
    row->terms += factor != 1;
}

static void check_rows(const Trial *trial, const Product *given, const void *y) {
    const Precision precision = trial->op->precision;
    for (int32_t row = 0; row < trial->a->rows; row++) {
        ReferenceRow expected = reference_row(trial->a, row, precision, given->x);
        expected.allowance = trial->op->fixed_point_error; // x is at most 1, unless all is exact
        scale_row(&expected, given->alpha);
        if (given->beta != 0)
            add_term(&expected, given->beta * load_real(given->z, precision, row));
        if (given->scale)
            scale_row(&expected, load_real(given->scale, precision, row));
        if (given->add)
            add_term(&expected, load_real(given->add, precision, row));
        const double value = load_real(y, precision, row);
        CHECK_THAT(trial->exact ? value == expected.sum : error_over_bound(expected, precision, value) <= 1,
                   "%s: row %d, from entry %lld, is %.17g, not %.17Lg", trial->label, row,
                   (long long)trial->a->row_start[row], value, expected.sum);
    }
}

static void check_sum(const Trial *trial, const void *with, const void *y, double sum) {
    const Precision precision = trial->op->precision;
    ReferenceRow expected = {0};
    for (int32_t row = 0; row < trial->a->rows; row++)
        add_term(&expected, (long double)load_real(with, precision, row) * load_real(y, precision, row));
    CHECK_THAT(error_over_bound(expected, PRECISION_DOUBLE, sum) <= 1, "%s: a sum is %.17g, not %.17Lg",
               trial->label, sum, expected.sum);
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

static void run_product(const Trial *trial, const Product *product, int features) {
    if (!(features & CAPTURED) || !trial->device->is_gpu) {
        CHECK(operator_multiply(trial->op, product) == (product->sums != NULL));
        return;
    }
    graph_begin(trial->device);
    operator_multiply(trial->op, product);
    Graph *graph = graph_end(trial->device);
    graph_launch(trial->device, graph);
    device_wait(trial->device);
    graph_destroy(trial->device, graph);
}

uint64_t check_product(Trial *trial, int features) {
    Device *device = trial->device;
    const VectorLayout layout = lay_out_workspace(trial->op, features);
    char *before = host_alloc(&device->error, (int64_t)layout.bytes, 1);
    CHECK(before);
    fill_workspace(trial, before, &layout, features);
    char *on_device = copy_to_device(device, before, (int64_t)layout.bytes, 1);
    const Product product = product_in(on_device, &layout, features);
    run_product(trial, &product, features);
    char *after = copy_to_host(device, on_device, (int64_t)layout.bytes, 1);

    const Product given = product_in(before, &layout, features), got = product_in(after, &layout, features);
    const size_t y_bytes = trial->a->rows * precision_bytes(trial->op->precision);
    if (!(features & SKIPPED)) {
        check_rows(trial, &given, got.y);
        if (given.sums && got.sums) {
            check_sum(trial, given.dot_with, got.y, got.sums[0]);
            check_sum(trial, got.y, got.y, got.sums[1]);
            memcpy(given.sums, got.sums, 2 * sizeof *got.sums);
        }
        memcpy(given.y, got.y, y_bytes);
    }
    CHECK_THAT(memcmp(before, after, layout.bytes) == 0, "%s: features %d wrote where they should not",
               trial->label, features);
    const uint64_t hash =
        hash_bytes(hash_bytes(1, got.y, y_bytes), after + layout.sums_start, 2 * sizeof(double));
    device_free(device, on_device);
    free(before);
    free(after);
    return hash;
}
