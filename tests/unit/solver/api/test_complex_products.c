// The cgsolve_operator calls and cgsolve_time_spmv with complex values. Small integers make products exact.
#include <string.h>

#include "runtime/complex_number.h"
#include "tests/unit/solver/api/api_system.h"

enum { ROWS = 50, COLUMNS = 70, ENTRIES = 400 };

static cgsolve_error error;
static int32_t row[ENTRIES], column[ENTRIES];
static Complex values[ENTRIES];
static uint64_t seed = 1;

static double small_integer(void) {
    return (double)(test_random(&seed) % 9) - 4;
}

static Complex small_complex(void) {
    const double re = small_integer();
    return complex_of(re, small_integer());
}

// Draws `values`, and returns them as the type has them.
static const void *draw_values(cgsolve_value_type type) {
    static Complex given[ENTRIES];
    static float narrow[2 * ENTRIES];
    for (int64_t k = 0; k < ENTRIES; k++) {
        values[k] = type == CGSOLVE_FLOAT64 ? small_integer() : small_complex();
        store_scalar(given, type == CGSOLVE_FLOAT64 ? PRECISION_DOUBLE : PRECISION_COMPLEX, k, values[k]);
        narrow[2 * k] = (float)real_part(values[k]);
        narrow[2 * k + 1] = (float)imaginary_part(values[k]);
    }
    return type == CGSOLVE_COMPLEX64 ? (void *)narrow : given;
}

// Unsorted, with duplicates.
static cgsolve_sparse scattered(cgsolve_value_type type) {
    for (int k = 0; k < ENTRIES; k++) {
        row[k] = (int32_t)(test_random(&seed) % ROWS);
        column[k] = (int32_t)(test_random(&seed) % COLUMNS);
    }
    return (cgsolve_sparse){
        sizeof(cgsolve_sparse), ROWS, COLUMNS, ENTRIES, row, column, draw_values(type), .format = CGSOLVE_COO,
        .value_type = type};
}

static void check_product(cgsolve_operator *op, bool transposed) {
    _Alignas(16) struct {
        double misaligning;
        Complex x[COLUMNS], y[COLUMNS];
    } v;
    Complex wanted[COLUMNS];
    for (int i = 0; i < COLUMNS; i++) {
        v.x[i] = small_complex();
        v.y[i] = small_complex();
        wanted[i] = -v.y[i];
    }
    for (int k = 0; k < ENTRIES; k++)
        wanted[transposed ? column[k] : row[k]] += 2 * values[k] * v.x[transposed ? row[k] : column[k]];
    CHECK_OK((transposed ? cgsolve_operator_multiply_transposed
                         : cgsolve_operator_multiply)(op, 2, v.x, -1, v.y, CGSOLVE_HOST, &error));
    for (int i = 0; i < (transposed ? COLUMNS : ROWS); i++)
        CHECK_THAT(v.y[i] == wanted[i], "entry %d is wrong", i);
}

TEST_ON_DEVICES(complex_operators_multiply_both_ways_and_follow_new_values) {
    static const cgsolve_value_type types[] = {CGSOLVE_COMPLEX128, CGSOLVE_COMPLEX64, CGSOLVE_FLOAT64};
    for (int t = 0; t < 3; t++) {
        const cgsolve_sparse a = scattered(types[t]);
        cgsolve_options options = api_options(device);
        options.complex_vectors = types[t] == CGSOLVE_FLOAT64;
        cgsolve_operator *op = NULL;
        CHECK_OK(cgsolve_operator_create(&a, &options, &op, &error));
        for (int round = 0; round < 2; round++) {
            check_product(op, false);
            check_product(op, true);
            CHECK_OK(cgsolve_operator_set_values(op, draw_values(types[t]), CGSOLVE_HOST, &error));
        }
        cgsolve_operator_destroy(op);
    }
}

TEST_ON_DEVICES(complex_products_refuse_single_precision) {
    const cgsolve_sparse a = scattered(CGSOLVE_COMPLEX64);
    cgsolve_options options = api_options(device);
    options.precision = CGSOLVE_PRECISION_SINGLE;
    cgsolve_operator *op = NULL;
    cgsolve_spmv_timing timing = CGSOLVE_INIT(cgsolve_spmv_timing);
    CHECK_FAILS(cgsolve_operator_create(&a, &options, &op, &error), CGSOLVE_BAD_ARGUMENT, "complex");
    CHECK_FAILS(cgsolve_time_spmv(&a, &options, &timing, &error), CGSOLVE_BAD_ARGUMENT, "complex");
}

TEST_ON_DEVICES(complex_products_are_timed_and_judged) {
    const cgsolve_sparse a = scattered(CGSOLVE_COMPLEX128);
    const cgsolve_options options = api_options(device);
    cgsolve_spmv_timing timing = CGSOLVE_INIT(cgsolve_spmv_timing);
    CHECK_OK(cgsolve_time_spmv(&a, &options, &timing, &error));
    CHECK(timing.wrong_rows == 0 && timing.worst_error > 0 && strstr(timing.layout, "128-bit values"));
    CHECK(timing.cpu_seconds > 0 && (!device->is_gpu || timing.cusparse_seconds > 0));
}
