// The product for several columns, against the exact one of each column.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spmv/columns/columns.h"
#include "tests/unit/spmv/spmv_samples.h"
#include "tests/unit/test.h"

typedef struct {
    Device *device;
    Precision precision;
    uint64_t seed;
} Draw;

typedef struct {
    void *host, *on_device;
} Integers;

// Small, so that every order of summation is exact.
static Integers draw_integers(Draw *draw, int64_t count) {
    Integers drawn = {.host = malloc((size_t)count * sizeof(double))};
    CHECK(drawn.host);
    for (int64_t i = 0; i < count; i++)
        store_real(drawn.host, draw->precision, i, (double)(test_random(&draw->seed) % 7) - 3);
    drawn.on_device = device_uploaded(draw->device, drawn.host, count, precision_bytes(draw->precision));
    return drawn;
}

static void check_columns(Draw draw, const Csr *a, Operator *wide, bool as_smoother) {
    const Precision precision = draw.precision;
    const int bits = wide->width_bits;
    const int64_t entries = (int64_t)a->rows << bits;
    const Integers x = draw_integers(&draw, (int64_t)a->columns << bits), z = draw_integers(&draw, entries),
                   scale = draw_integers(&draw, a->rows), y = draw_integers(&draw, entries);
    const Product plain = {.alpha = 1, .x = x.on_device, .y = y.on_device};
    const Product smoother = {
        -2, 3, x.on_device, z.on_device, y.on_device, scale.on_device, .add = y.on_device};
    void *found = malloc((size_t)entries * sizeof(double));
    CHECK(!operator_multiply(wide, as_smoother ? &smoother : &plain));
    CHECK(found &&
          device_download(draw.device, found, y.on_device, (size_t)entries * precision_bytes(precision)));
    for (int64_t i = 0; i < entries; i++) {
        const int64_t row = i >> bits, column = i - (row << bits);
        double sum = 0;
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            sum += a->value[k] * load_real(x.host, precision, ((int64_t)a->column[k] << bits) + column);
        if (as_smoother)
            sum = load_real(y.host, precision, i) +
                  load_real(scale.host, precision, row) * (3 * load_real(z.host, precision, i) - 2 * sum);
        CHECK_THAT(load_real(found, precision, i) == sum, "row %d, column %d of %d: %g for %g", (int)row,
                   (int)column, 1 << bits, load_real(found, precision, i), sum);
    }
    device_free_each(draw.device, x.on_device, z.on_device, scale.on_device, y.on_device);
    free(x.host), free(z.host), free(scale.host), free(y.host), free(found);
}

// Twelve divides every count of rows and columns, so that nodes of any size fit.
static const struct {
    RowRun runs[5];
    int32_t columns;
    ColumnStyle column_style;
} SAMPLES[] = {
    {.runs = {{12, 0, 1}}},
    {{{120, 3, 20}}, .column_style = COLUMNS_BANDED},
    {.runs = {{24, 0, 0}, {36, 16, 16}, {12, 0, 0}, {24, 32, 32}, {12, 0, 0}}},
    {{{11, 0, 5}, {1, 4500, 4500}, {6, 15, 18}, {6, 60, 300}}, .columns = 4800},
    {{{240, 0, 3}}, .columns = 12},
};

TEST_ON_DEVICES(columns_product_is_exact_for_every_shape_and_width) {
    static const int node_sizes[] = {1, 2, 3, 4, 6};
    uint64_t seed = 0;
    for (size_t s = 0; s < sizeof SAMPLES / sizeof *SAMPLES; s++) {
        for (size_t n = 0; n < 2 * sizeof node_sizes / sizeof *node_sizes; n++) {
            MatrixSample sample = {
                .columns = SAMPLES[s].columns, .column_style = SAMPLES[s].column_style, .seed = ++seed};
            memcpy(sample.runs, SAMPLES[s].runs, sizeof SAMPLES[s].runs);
            Csr a = sample_matrix(&sample), on_device;
            const Draw draw = {device, n % 2 ? PRECISION_SINGLE : PRECISION_DOUBLE, seed};
            CHECK(csr_upload(device, &a, &on_device));
            Operator *narrow = csr5_adopt(device, &on_device,
                                          &(OperatorOptions){draw.precision, .node_size = node_sizes[n / 2]});
            for (int bits = LEAST_WIDTH_BITS; bits <= most_width_bits(device); bits++) {
                Operator *wide = operator_for_columns(narrow, bits);
                CHECK_THAT(wide, "%s", device->error.message);
                check_columns(draw, &a, wide, false);
                check_columns(draw, &a, wide, true);
                operator_destroy(wide);
            }
            operator_destroy(narrow);
            csr_free(&a);
        }
    }
}
