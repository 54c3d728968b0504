// cgsolve_operator_multiply_transposed. Small integers make every product exact, in either precision.
#include <math.h>
#include <string.h>

#include "tests/unit/solver/api/api_system.h"

enum { MOST_SIDE = 700, MOST_ENTRIES = 9000 };

static cgsolve_error error;
static int32_t row[MOST_ENTRIES], column[MOST_ENTRIES];
static double values[MOST_ENTRIES];
static uint64_t seed = 1;

static double small_integer(void) {
    return (double)(test_random(&seed) % 9) - 4;
}

static void draw_values(void) {
    for (int k = 0; k < MOST_ENTRIES; k++)
        values[k] = small_integer();
}

// Unsorted, with duplicates, a long column and an empty last one.
static cgsolve_sparse scattered(int rows, int columns, int entries) {
    for (int k = 0; k < entries; k++) {
        row[k] = (int32_t)(test_random(&seed) % (uint64_t)rows);
        column[k] = k % 5 ? (int32_t)(test_random(&seed) % (uint64_t)(columns - 1)) : 0;
    }
    draw_values();
    return (cgsolve_sparse){sizeof(cgsolve_sparse), rows, columns, entries, row, column, values,
                            .format = CGSOLVE_COO};
}

typedef union {
    double wide[MOST_SIDE];
    float narrow[MOST_SIDE];
} Vector;

static double put(Vector *v, int i, double value, bool single) {
    if (single)
        v->narrow[i] = (float)value;
    else
        v->wide[i] = value;
    return value;
}

static void check_product(Device *device, cgsolve_operator *op, const cgsolve_sparse *a, bool transposed,
                          bool single, cgsolve_memory memory) {
    Vector x, y;
    double given[MOST_SIDE], wanted[MOST_SIDE];
    for (int i = 0; i < MOST_SIDE; i++) {
        given[i] = put(&x, i, small_integer(), single);
        wanted[i] = -put(&y, i, small_integer(), single);
    }
    for (int k = 0; k < a->nnz; k++)
        wanted[transposed ? column[k] : row[k]] += 2 * values[k] * given[transposed ? row[k] : column[k]];

    const bool on_gpu = memory == CGSOLVE_GPU;
    void *x_at = on_gpu ? device_uploaded(device, &x, 1, sizeof x) : &x;
    void *y_at = on_gpu ? device_uploaded(device, &y, 1, sizeof y) : &y;
    CHECK_OK(cgsolve_operator_set_stream(op, device->stream, &error));
    CHECK_OK((transposed ? cgsolve_operator_multiply_transposed
                         : cgsolve_operator_multiply)(op, 2, x_at, -1, y_at, memory, &error));
    if (on_gpu) {
        CHECK(device_download(device, &y, y_at, sizeof y));
        device_free_each(device, x_at, y_at);
    }
    for (int i = 0; i < (transposed ? a->columns : a->rows); i++)
        CHECK_THAT((single ? y.narrow[i] : y.wide[i]) == wanted[i], "entry %d isn't %g", i, wanted[i]);
}

static void check_both_ways(Device *device, const cgsolve_sparse *a, const cgsolve_options *options) {
    const bool single = options->precision == CGSOLVE_PRECISION_SINGLE;
    cgsolve_operator *op = NULL;
    CHECK_OK(cgsolve_operator_create(a, options, &op, &error));
    for (int round = 0; round < 2; round++) {
        check_product(device, op, a, true, single, CGSOLVE_HOST);
        check_product(device, op, a, false, single, CGSOLVE_HOST);
        check_product(device, op, a, true, single, device->is_gpu ? CGSOLVE_GPU : CGSOLVE_HOST);
        draw_values();
        CHECK_OK(cgsolve_operator_set_values(op, values, CGSOLVE_HOST, &error));
    }
    cgsolve_operator_destroy(op);
}

TEST_ON_DEVICES(transposed_products_of_any_shape_follow_new_values) {
    const int shapes[][3] = {{MOST_SIDE, 90, MOST_ENTRIES}, {40, MOST_SIDE, 3000}, {1, 2, 1}, {5, 3, 0}};
    cgsolve_options options = api_options(device);
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++)
        for (int single = 0; single < 2; single++) {
            const cgsolve_sparse a = scattered(shapes[s][0], shapes[s][1], shapes[s][2]);
            options.precision = single ? CGSOLVE_PRECISION_SINGLE : CGSOLVE_PRECISION_DOUBLE;
            check_both_ways(device, &a, &options);
        }
}

TEST_ON_DEVICES(transposed_products_of_node_blocks) {
    cgsolve_sparse a = scattered(MOST_SIDE - 1, MOST_SIDE - 1, 9 * 4 * (MOST_SIDE / 3));
    for (int k = 0; k < a.nnz; k++) {
        const int node = k / 36, other = (node + k / 9 % 4 * 5) % (MOST_SIDE / 3);
        row[k] = 3 * node + k % 9 / 3;
        column[k] = 3 * other + k % 3;
    }
    const cgsolve_options options = api_options(device);
    check_both_ways(device, &a, &options);
}

TEST_ON_GPU(transposed_products_by_cusparse) {
    const cgsolve_sparse a = scattered(60, 200, 1000);
    cgsolve_options options = api_options(device);
    options.spmv = CGSOLVE_SPMV_CUSPARSE;
    check_both_ways(device, &a, &options);
}

TEST_ON_DEVICES(transposed_products_survive_refusals) {
    const cgsolve_sparse a = scattered(8, 3, 12);
    const cgsolve_options options = api_options(device);
    cgsolve_operator *op = NULL;
    double v[11] = {0};
    CHECK_FAILS(cgsolve_operator_multiply_transposed(NULL, 1, v, 0, v + 8, CGSOLVE_HOST, &error),
                CGSOLVE_BAD_ARGUMENT, "NULL");
    CHECK_OK(cgsolve_operator_create(&a, &options, &op, &error));
    CHECK_FAILS(cgsolve_operator_multiply_transposed(op, 1, v, 0, v + 7, CGSOLVE_HOST, &error),
                CGSOLVE_BAD_ARGUMENT, "overlap");
    CHECK_OK(cgsolve_operator_multiply_transposed(op, 1, v, 0, v + 8, CGSOLVE_HOST, &error));
    values[3] = NAN;
    CHECK_FAILS(cgsolve_operator_set_values(op, values, CGSOLVE_HOST, &error), CGSOLVE_BAD_INPUT, "finite");
    CHECK_FAILS(cgsolve_operator_multiply_transposed(op, 1, v, 0, v + 8, CGSOLVE_HOST, &error),
                CGSOLVE_BAD_INPUT, "refused");
    draw_values();
    CHECK_OK(cgsolve_operator_set_values(op, values, CGSOLVE_HOST, &error));
    check_product(device, op, &a, true, false, CGSOLVE_HOST);
    cgsolve_operator_destroy(op);
}
