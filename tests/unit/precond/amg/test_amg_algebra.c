// Multigrid's sparse product and coarsest inverse, against dense arithmetic.
#include <math.h>
#include <stdlib.h>

#include "precond/amg/coarsest.h"
#include "precond/amg/product_pattern.h"
#include "precond/amg/smoother.h"
#include "tests/unit/precond/amg/amg_systems.h"
#include "tests/unit/test.h"

// Row i has lengths[i % count] entries. They are small whole numbers, so every order of summation is exact.
static Csr random_rows(int32_t rows, int32_t columns, const int *lengths, int count, uint64_t *state) {
    Csr a = {0};
    Error error = {0};
    int64_t nnz = 0;
    for (int32_t i = 0; i < rows; i++)
        nnz += lengths[i % count];
    CHECK(csr_alloc(&a, rows, columns, nnz, &error));
    int64_t at = 0;
    for (int32_t i = 0; i < rows; i++) {
        a.row_start[i] = at;
        for (int32_t j = 0, missing = lengths[i % count]; missing > 0; j++) {
            if (test_uniform(state) * (columns - j) >= missing)
                continue;
            a.column[at] = j;
            a.value[at++] = (double)(1 + test_random(state) % 9);
            missing--;
        }
    }
    a.row_start[rows] = at;
    return a;
}

// Uses up `on_device`.
static Csr fetched(Device *device, Csr on_device) {
    Csr host = {0};
    CHECK_THAT(csr_download(device, &on_device, &host), "%s", device->error.message);
    csr_device_free(device, &on_device);
    return host;
}

// The result is zeroed where the product is refused.
static Csr multiplied(Device *device, const Csr *left, const Csr *right, const int32_t *wanted,
                      int64_t most_nonzeros) {
    SparseProduct job = {.wanted = wanted, .most_nonzeros = most_nonzeros};
    CHECK(csr_upload(device, left, &job.left) && csr_upload(device, right, &job.right));
    BlockCsr product = {.height = 1, .width = 1};
    const bool fits = product_pattern(device, &job, &product.csr);
    if (fits && block_values_alloc(device, &product))
        multiply_values(device, &(BlockCsr){job.left, 1, 1}, &(BlockCsr){job.right, 1, 1}, &product);
    CHECK(fits == (product.csr.row_start != NULL));
    csr_device_free(device, &job.left);
    csr_device_free(device, &job.right);
    return fits ? fetched(device, product.csr) : product.csr;
}

static void check_product_row(const Csr *left, const Csr *right, const Csr *product, int32_t row) {
    double *dense = calloc((size_t)right->columns, sizeof *dense);
    CHECK(dense);
    for (int64_t k = left->row_start[row]; k < left->row_start[row + 1]; k++)
        for (int64_t at = right->row_start[left->column[k]]; at < right->row_start[left->column[k] + 1]; at++)
            dense[right->column[at]] += left->value[k] * right->value[at];
    int64_t at = product->row_start[row];
    bool equal = true;
    for (int32_t j = 0; j < right->columns && equal; j++) {
        if (dense[j] == 0)
            continue;
        equal =
            at < product->row_start[row + 1] && product->column[at] == j && product->value[at] == dense[j];
        at++;
    }
    free(dense);
    CHECK_THAT(equal && at == product->row_start[row + 1], "row %d", row);
}

static void check_product(Device *device, Csr left, Csr right) {
    Csr product = multiplied(device, &left, &right, NULL, INT64_MAX);
    CHECK(product.rows == left.rows && product.columns == right.columns);
    for (int32_t row = 0; row < left.rows; row++)
        check_product_row(&left, &right, &product, row);
    csr_free(&product);
    csr_free(&left);
    csr_free(&right);
}

TEST_ON_DEVICES(amg_product_matches_dense_for_rows_of_any_length) {
    uint64_t state = 1;
    const int left_lengths[] = {0, 1, 3, 4, 5, 9, 0, 31, 32, 33, 2, 70, 7, 300};
    for (int typical = 2; typical <= 40; typical = 2 * typical + 1) {
        const int right_lengths[] = {typical, 0, 2 * typical + 1, 1, typical};
        const Csr left = random_rows(45, 400, left_lengths, 14, &state);
        check_product(device, left, random_rows(400, typical == 5 ? 20 : 2500, right_lengths, 5, &state));
    }
}

TEST_ON_DEVICES(amg_product_holds_rows_at_and_next_to_each_capacity) {
    uint64_t state = 2;
    for (int bits = 5; bits <= LARGEST_TABLE_BITS; bits++) {
        const int capacity = table_capacity(bits);
        int lengths[1000] = {capacity - 1, capacity, capacity + (bits < LARGEST_TABLE_BITS)};
        Csr left = random_rows(3, 1000, (int[]){1}, 1, &state);
        for (int32_t i = 0; i < 3; i++)
            left.column[i] = i;
        check_product(device, left, random_rows(1000, 5000, lengths, 1000, &state));
    }
}

TEST_ON_DEVICES(amg_product_refuses_what_is_too_dense_unless_unwanted) {
    uint64_t state = 3;
    Csr identity = random_rows(2, 2, (int[]){1}, 1, &state);
    identity.column[0] = 0;
    identity.column[1] = 1;
    Csr right = random_rows(2, 5000, (int[]){table_capacity(LARGEST_TABLE_BITS) + 1, 10}, 2, &state);
    int32_t *wanted = device_alloc(device, 2, sizeof *wanted);
    device_upload(device, wanted, (int32_t[]){-1, 0}, 2 * sizeof *wanted);
    CHECK(multiplied(device, &identity, &right, NULL, INT64_MAX).rows == 0);
    CHECK(multiplied(device, &identity, &right, wanted, 9).rows == 0);
    Csr product = multiplied(device, &identity, &right, wanted, 10);
    CHECK(product.rows == 2 && product.row_start[1] == 0);
    check_product_row(&identity, &right, &product, 1);
    device_free(device, wanted);
    csr_free(&product);
    csr_free(&identity);
    csr_free(&right);
}

// Small whole numbers on the pattern of `a`, which it uses up.
static BlockCsr random_blocks(Device *device, Csr a, int height, int width, uint64_t *state) {
    BlockCsr blocks = {.height = height, .width = width};
    CHECK(csr_upload(device, &a, &blocks.csr));
    block_values_free(device, &blocks);
    const int64_t count = block_value_count(&blocks);
    double *values = calloc((size_t)count, sizeof *values);
    CHECK(values);
    for (int64_t k = 0; k < count; k++)
        values[k] = (double)(1 + test_random(state) % 9);
    blocks.csr.value = device_uploaded(device, values, count, sizeof *values);
    free(values);
    csr_free(&a);
    return blocks;
}

// Uses up `blocks`.
static Csr fetched_plain(Device *device, BlockCsr blocks) {
    Csr view = plain_view(device, &blocks), host = {0};
    CHECK_THAT(csr_download(device, &view, &host), "%s", device->error.message);
    plain_view_free(device, &blocks, &view);
    csr_device_free(device, &blocks.csr);
    return host;
}

TEST_ON_DEVICES(amg_multiplies_and_transposes_blocks_of_any_shape) {
    const int shapes[][3] = {{3, 3, 3}, {3, 3, 6}, {6, 3, 6}, {6, 6, 6},
                             {2, 2, 3}, {1, 1, 4}, {7, 5, 2}, {12, 12, 12}};
    uint64_t state = 5;
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        const int height = shapes[k][0], inner = shapes[k][1], width = shapes[k][2];
        const BlockCsr left =
            random_blocks(device, random_rows(12, 40, (int[]){3, 9, 1, 0}, 4, &state), height, inner, &state);
        const BlockCsr right =
            random_blocks(device, random_rows(40, 15, (int[]){2, 0, 5}, 3, &state), inner, width, &state);
        BlockCsr product = {.height = height, .width = width}, transpose = transposed_pattern(device, &left);
        CHECK(product_pattern(device, &(SparseProduct){left.csr, right.csr, NULL, INT64_MAX}, &product.csr));
        CHECK(block_values_alloc(device, &product) && block_values_alloc(device, &transpose));
        multiply_values(device, &left, &right, &product);
        transpose_values(device, &left, &transpose);
        Csr plain[] = {fetched_plain(device, left), fetched_plain(device, right),
                       fetched_plain(device, product), fetched_plain(device, transpose)};
        for (int32_t row = 0; row < plain[0].rows; row++) {
            check_product_row(&plain[0], &plain[1], &plain[2], row);
            for (int32_t column = 0; column < plain[0].columns; column++)
                CHECK(entry_at(&plain[0], row, column) == entry_at(&plain[3], column, row));
        }
        for (int i = 0; i < 4; i++)
            csr_free(&plain[i]);
    }
}

// Checks A X A = A, which holds for a singular A too, and that X has no entry above `largest`. Uses up `a`.
static void check_inverse(Device *device, Csr a, bool definite, double largest) {
    LevelMatrix matrix = {.rounding = 1e-14, .sign = 1, .definite = definite};
    CHECK(csr_upload(device, &a, &matrix.csr));
    matrix.mass = row_magnitudes(device, &matrix.csr);
    uint64_t state = 0;
    Csr inverse = random_rows(a.rows, a.rows, (int[]){a.rows}, 1, &state);
    double *by_columns = device_alloc(device, inverse.nnz, sizeof *by_columns);
    coarsest_inverse(device, &matrix, by_columns);
    for (int64_t k = 0; k < inverse.nnz; k++)
        inverse.value[k] = by_columns[k % a.rows * a.rows + k / a.rows];
    device_free(device, by_columns);
    for (int64_t k = 0; k < inverse.nnz; k++)
        CHECK_THAT(fabs(inverse.value[k]) <= largest, "%g", inverse.value[k]);
    Csr ax = multiplied(device, &a, &inverse, NULL, INT64_MAX);
    Csr axa = multiplied(device, &ax, &a, NULL, INT64_MAX);
    CHECK(axa.rows == a.rows);
    for (int32_t i = 0; i < a.rows; i++)
        for (int32_t j = 0; j < a.rows; j++)
            CHECK_THAT(fabs(entry_at(&axa, i, j) - entry_at(&a, i, j)) < 1e-10, "entry %d, %d", i, j);
    csr_free(&axa);
    csr_free(&ax);
    csr_free(&inverse);
    csr_free(&a);
    csr_device_free(device, &matrix.csr);
    device_free(device, matrix.mass);
}

TEST_ON_CPU(amg_inverts_the_coarsest_level) {
    uint64_t state = 4;
    check_inverse(device, amg_generated("poisson2d:1"), true, 0.26);
    check_inverse(device, amg_generated("poisson3d:5"), true, 1);
    check_inverse(device, amg_generated("convdiff3d:4"), false, 1);
    check_inverse(device, amg_plane((AmgPlane){.size = 6, .constraints = 5}), false, 10);
    check_inverse(device, random_rows(LARGEST_INVERTED, LARGEST_INVERTED, (int[]){20}, 1, &state), false,
                  1e3);
}

TEST_ON_CPU(amg_inverse_of_a_singular_level_stays_small) {
    for (int definite = 0; definite < 2; definite++) {
        check_inverse(device, amg_times(0.7, amg_plane((AmgPlane){.size = 12})), definite, 10);
        check_inverse(device, amg_times(0.7, amg_plane((AmgPlane){.size = 4, .copies = 7})), definite, 10);
        check_inverse(device, amg_plane((AmgPlane){.size = 1, .copies = 3}), definite, 1);
    }
}
