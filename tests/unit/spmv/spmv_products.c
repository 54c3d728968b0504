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
    layout.skip_start = layout.sums_start + 2 * precision_bytes(full_precision(op->precision));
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
        .unconjugated = features & UNCONJUGATED,
    };
}

static double draw_part(const Trial *trial, uint64_t *seed) {
    static const double integers[] = {-3, -2, -1, 1, 2, 3};
    return trial->exact ? integers[test_random(seed) % 6] : 2 * test_uniform(seed) - 1;
}

static Complex draw_entry(const Trial *trial, uint64_t *seed) {
    const double re = draw_part(trial, seed);
    return complex_of(re, trial->a->is_complex ? draw_part(trial, seed) : 0);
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
        store_scalar(block + layout->start[X], precision, trial->a->column[k], draw_entry(trial, &seed));
    static const int needed_by[] = {
        [Z] = WITH_BETA, [SCALE] = WITH_SCALE, [ADD] = WITH_ADD, [DOT_WITH] = WITH_SUMS};
    for (int v = Z; v <= DOT_WITH; v++)
        for (int32_t row = 0; row < trial->a->rows && (features & needed_by[v]); row++)
            store_scalar(block + layout->start[v], precision, row, draw_entry(trial, &seed));
    *(int *)(block + layout->skip_start) = features & SKIPPED ? 3 : 0;
}

static void scale_row(ReferenceRow *row, double factor) {
    row->sum *= factor;
    row->magnitude *= fabs(factor);
    row->allowance *= fabs(factor);
    row->terms += factor != 1;
}

// alpha A x + beta z. Here and below, i counts the parts of a complex vector.
static ReferenceRow unscaled_row(const Trial *trial, const Product *given, int64_t i) {
    ReferenceRow row = reference_row(trial->a, i, trial->op->precision, given->x);
    row.allowance = trial->op->fixed_point_error; // x is at most 1, unless all is exact
    scale_row(&row, given->alpha);
    if (given->beta != 0)
        add_reference_term(&row, given->beta * load_real(given->z, trial->op->precision, i));
    return row;
}

static void check_rows(const Trial *trial, const Product *given, const void *y) {
    const Precision precision = trial->op->precision;
    const int parts = precision_parts(precision);
    for (int64_t i = 0; i < (int64_t)trial->a->rows * parts; i++) {
        const int32_t row = (int32_t)(i / parts);
        const Complex scale = given->scale ? load_scalar(given->scale, precision, row) : 1;
        ReferenceRow expected = unscaled_row(trial, given, i);
        scale_row(&expected, real_part(scale));
        if (imaginary_part(scale) != 0) {
            ReferenceRow other = unscaled_row(trial, given, i ^ 1);
            scale_row(&other, i % 2 ? imaginary_part(scale) : -imaginary_part(scale));
            expected.sum += other.sum;
            expected.magnitude += other.magnitude;
            expected.terms++;
        }
        if (given->add)
            add_reference_term(&expected, load_real(given->add, precision, i));
        const double value = load_real(y, precision, i);
        CHECK_THAT(trial->exact ? value == expected.sum : error_over_bound(expected, precision, value) <= 1,
                   "%s: row %d, from entry %lld, is %.17g, not %.17Lg", trial->label, row,
                   (long long)trial->a->row_start[row], value, expected.sum);
    }
}

static void check_sum(const Trial *trial, const void *with, bool conjugated, const void *y,
                      const double *sum) {
    const Precision precision = trial->op->precision;
    ReferenceRow expected[2] = {0};
    for (int32_t row = 0; row < trial->a->rows; row++) {
        const Complex first = load_scalar(with, precision, row), second = load_scalar(y, precision, row);
        const long double re = real_part(first),
                          im = conjugated ? -imaginary_part(first) : imaginary_part(first);
        add_reference_term(&expected[0], re * real_part(second));
        if (!trial->a->is_complex)
            continue;
        add_reference_term(&expected[0], -im * imaginary_part(second));
        add_reference_term(&expected[1], re * imaginary_part(second));
        add_reference_term(&expected[1], im * real_part(second));
    }
    for (int part = 0; part < precision_parts(precision); part++)
        CHECK_THAT(error_over_bound(expected[part], PRECISION_DOUBLE, sum[part]) <= 1,
                   "%s: a sum is %.17g, not %.17Lg", trial->label, sum[part], expected[part].sum);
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
    const size_t sums_bytes = layout.skip_start - layout.sums_start;
    const int parts = precision_parts(trial->op->precision);
    if (!(features & SKIPPED)) {
        check_rows(trial, &given, got.y);
        if (given.sums && got.sums) {
            check_sum(trial, given.dot_with, !given.unconjugated, got.y, got.sums);
            check_sum(trial, got.y, true, got.y, got.sums + parts);
            CHECK_TRIAL(trial, parts == 1 || got.sums[3] == 0);
            memcpy(given.sums, got.sums, sums_bytes);
        }
        memcpy(given.y, got.y, y_bytes);
    }
    CHECK_THAT(memcmp(before, after, layout.bytes) == 0, "%s: features %d wrote where they should not",
               trial->label, features);
    const uint64_t hash = hash_bytes(hash_bytes(1, got.y, y_bytes), after + layout.sums_start, sums_bytes);
    device_free(device, on_device);
    free(before);
    free(after);
    return hash;
}
