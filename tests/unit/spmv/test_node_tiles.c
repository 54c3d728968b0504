// Node tiles, in full and as one triangle, against a higher-precision product.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/generate.h"
#include "matrices/search.h"
#include "runtime/memory.h"
#include "tests/unit/spmv/spmv_trials.h"

static const int SIZES[] = {2, 3, 4, 6};
enum { SIZE_COUNT = sizeof SIZES / sizeof *SIZES };

// The same for an entry and its mirror image.
static uint64_t pair_hash(int64_t row, int64_t column, uint64_t seed) {
    seed += (uint64_t)min64(row, column) << 32 | (uint64_t)max64(row, column);
    return test_random(&seed);
}

// A block for each entry of `nodes`, which this uses up. Each entry off the diagonal is missing by that
// chance.
static Csr blocks_of(Csr nodes, int size, double missing) {
    Csr a;
    CHECK(csr_alloc(&a, nodes.rows * size, nodes.columns * size, nodes.nnz * size * size, &(Error){0}));
    a.nnz = a.row_start[0] = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        for (int64_t k = nodes.row_start[row / size] * size; k < nodes.row_start[row / size + 1] * size;
             k++) {
            a.column[a.nnz] = nodes.column[k / size] * size + (int)(k % size);
            a.nnz += a.column[a.nnz] == row ||
                     (double)(pair_hash(row, a.column[a.nnz], 1) % 1000) >= 1000 * missing;
        }
        a.row_start[row + 1] = a.nnz;
    }
    csr_free(&nodes);
    return a;
}

// The pattern of a + a^T, which uses up `a`, with a diagonal. One row in 16 is empty instead.
static Csr with_mirrors(Csr a) {
    Csr both;
    CHECK(csr_alloc(&both, a.rows, a.rows, 2 * a.nnz + a.rows, &(Error){0}));
    both.nnz = both.row_start[0] = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        for (int32_t column = 0; column < a.rows; column++)
            if (row % 16 != 9 && column % 16 != 9 &&
                (row == column || find_entry(&a, row, column) >= 0 || find_entry(&a, column, row) >= 0))
                both.column[both.nnz++] = column;
        both.row_start[row + 1] = both.nnz;
    }
    csr_free(&a);
    return both;
}

static void draw_symmetric_values(Csr *a, ValueStyle style, uint64_t seed) {
    draw_values(a, style, seed);
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1] && a->column[k] < row; k++)
            a->value[k] = entry_at(a, a->column[k], row);
}

static void check_everything(Trial *trial) {
    const uint64_t bits = check_product(trial, WITH_SUMS);
    check_product(trial, WITH_EVERYTHING | Y_IS_Z | MISALIGNED);
    check_product(trial, WITH_EVERYTHING | SKIPPED);
    CHECK_TRIAL(trial, check_product(trial, WITH_SUMS | CAPTURED | NOT_SKIPPED) == bits);
    double *diagonal = device_alloc(trial->device, trial->a->rows, sizeof *diagonal);
    operator_diagonal(trial->op, diagonal);
    check_diagonal(trial, diagonal);
    device_free(trial->device, diagonal);
    check_export(trial);
    check_residual(trial);
}

static void give_values(Trial *trial) {
    const Csr *a = trial->a;
    double *values = copy_to_device(trial->device, a->value, a->nnz, sizeof *values), largest = 0;
    double *diagonal = device_alloc(trial->device, a->rows, sizeof *diagonal);
    for (int64_t k = 0; k < a->nnz; k++)
        largest = fmax(largest, fabs(a->value[k]));
    CHECK_TRIAL(trial, operator_set_values(trial->op, values, diagonal) == largest);
    check_diagonal(trial, diagonal);
    device_free_each(trial->device, values, diagonal);
}

static void try_in_full(Device *device, const MatrixSample *sample, double missing) {
    for (int i = 0; i < 2 * SIZE_COUNT; i++) {
        Csr a = blocks_of(sample_matrix(sample), SIZES[i / 2], missing);
        draw_values(&a, VALUES_INTEGERS, sample->seed);
        Trial trial = begin_trial(
            device, &a, &(OperatorOptions){(Precision)(i % 2), .node_size = SIZES[i / 2]}, csr5_adopt);
        CHECK_TRIAL(&trial, trial.op->csr5->node_size == SIZES[i / 2] && !trial.op->csr5->one_triangle);
        trial.exact = true;
        check_everything(&trial);
        draw_values(&a, VALUES_DISTANT_ROWS, sample->seed + 1);
        trial.exact = false;
        give_values(&trial);
        check_product(&trial, WITH_EVERYTHING | Y_IS_ADD);
        operator_destroy(trial.op);
        csr_free(&a);
    }
}

TEST_ON_DEVICES(node_tiles_of_one_node) {
    try_in_full(device, &(MatrixSample){.runs = {{1, 1, 1}}}, 0);
    try_in_full(device, &(MatrixSample){.runs = {{1, 0, 0}}}, 0);
}

TEST_ON_DEVICES(node_tiles_with_empty_nodes_and_missing_entries) {
    const MatrixSample sample = {
        .runs = {{70, 0, 0}, {60, 1, 9}, {1, 0, 0}, {40, 0, 2}, {1, 150, 150}, {45, 0, 0}}};
    try_in_full(device, &sample, 0.02);
    try_in_full(device, &sample, 0.7);
}

TEST_ON_DEVICES(node_tiles_end_at_and_next_to_a_tile_multiple) {
    for (int last = 7; last <= 9; last++)
        try_in_full(device, &(MatrixSample){.runs = {{15, 8, 8}, {1, last, last}}, .columns = 40}, 0);
}

TEST_ON_DEVICES(node_tiles_with_rows_across_warps_and_blocks) {
    try_in_full(device, &(MatrixSample){.runs = {{30, 0, 9}, {3, 600, 680}, {200, 1, 1}}, .columns = 700}, 0);
}

TEST_ON_DEVICES(node_tiles_of_random_shapes) {
    static const int longest[] = {0, 1, 2, 5, 17, 40, 130};
    for (uint64_t round = 0, seed = 1; round < 3; round++) {
        MatrixSample sample = {.columns = 130 + (int32_t)(test_random(&seed) % 300), .seed = round};
        for (RowRun *run = sample.runs; run < sample.runs + MAX_ROW_RUNS; run++) {
            run->longest = longest[test_random(&seed) % 7];
            run->shortest = test_random(&seed) % 2 ? 0 : run->longest;
            run->count = 1 + (int)(test_random(&seed) % (2 + 300 / (run->longest + 4)));
        }
        try_in_full(device, &sample, 0.05 * (double)round);
    }
}

static Trial begin_halved(Device *device, Csr *a, int size) {
    return begin_trial(device, a, &(OperatorOptions){.node_size = size, .triangle = TRIANGLE_WHERE_POSSIBLE},
                       csr5_adopt);
}

static Csr symmetric_sample(int size, double missing) {
    const MatrixSample sample = {.runs = {{80, 1, 9}, {2, 100, 200}, {40, 0, 0}, {90, 0, 2}}, .seed = size};
    Csr a = blocks_of(with_mirrors(sample_matrix(&sample)), size, missing);
    draw_symmetric_values(&a, VALUES_INTEGERS, 5);
    return a;
}

TEST_ON_GPU(one_triangle_gives_the_whole_matrix) {
    for (int i = 0; i < 2 * SIZE_COUNT; i++) {
        Csr a = symmetric_sample(SIZES[i / 2], i % 2 ? 0.3 : 0);
        Trial trial = begin_halved(device, &a, SIZES[i / 2]);
        trial.exact = true;
        check_everything(&trial);
        draw_symmetric_values(&a, VALUES_DOUBLES, 6);
        trial.exact = false;
        for (int64_t k = 0; k < a.nnz; k++)
            a.value[k] *= i % 2 ? 1e100 : 1e-100;
        give_values(&trial);
        check_everything(&trial);
        CHECK_TRIAL(&trial, trial.op->csr5->one_triangle && trial.op->revision == 0);
        operator_destroy(trial.op);
        csr_free(&a);
    }
}

// Many tiles to a warp, and many blocks.
TEST_ON_DEVICES(node_tiles_are_found_in_a_grid_of_nodes) {
    Csr a;
    CHECK(generate_named_matrix("block3d:13", 1, &a, &device->error));
    for (TriangleChoice triangle = TRIANGLE_NEVER; triangle <= TRIANGLE_WHERE_POSSIBLE; triangle += 2) {
        Csr on_device;
        CHECK(csr_upload(device, &a, &on_device));
        const OperatorOptions options = {.node_size = csr5_node_size(device, &on_device),
                                         .triangle = triangle};
        csr_device_free(device, &on_device);
        Trial trial = begin_trial(device, &a, &options, csr5_adopt);
        const bool halved = device->is_gpu && triangle != TRIANGLE_NEVER;
        CHECK_TRIAL(&trial, trial.op->csr5->node_size == 3 && trial.op->csr5->one_triangle == halved);
        CHECK_TRIAL(&trial, (double)device->bytes_held < (halved ? 0.5 : 0.8) * 12 * (double)a.nnz);
        check_everything(&trial);
        operator_destroy(trial.op);
    }
    csr_free(&a);
}

static int found_size(Device *device, Csr a) {
    Csr on_device;
    draw_values(&a, VALUES_INTEGERS, 1);
    CHECK(csr_upload(device, &a, &on_device));
    const int size = csr5_node_size(device, &on_device);
    csr_device_free(device, &on_device);
    csr_free(&a);
    return size;
}

TEST_ON_DEVICES(node_size_is_found_where_blocks_are_nearly_full) {
    const MatrixSample nodes = {.runs = {{240, 8, 14}}};
    for (int i = 0; i < SIZE_COUNT; i++) {
        CHECK(found_size(device, blocks_of(sample_matrix(&nodes), SIZES[i], 0)) == SIZES[i]);
        CHECK(found_size(device, blocks_of(sample_matrix(&nodes), SIZES[i], 0.1)) == SIZES[i]);
        CHECK(found_size(device, blocks_of(sample_matrix(&nodes), SIZES[i], 0.4)) == 1);
    }
    CHECK(found_size(device, blocks_of(sample_matrix(&nodes), 5, 0)) == 1);
    Csr stencil;
    CHECK(generate_named_matrix("box3d:12", 1, &stencil, &device->error));
    CHECK(found_size(device, stencil) == 1);
}

TEST_ON_DEVICES(a_row_too_long_for_a_node_keeps_scalar_tiles) {
    Csr a = blocks_of(sample_matrix(&(MatrixSample){.runs = {{9, 3, 5}, {1, 2100, 2100}}, .columns = 2200}),
                      2, 0);
    draw_values(&a, VALUES_DOUBLES, 1);
    Trial trial = begin_trial(device, &a, &(OperatorOptions){.node_size = 2}, csr5_adopt);
    CHECK_TRIAL(&trial, trial.op->csr5->node_size == 1);
    check_everything(&trial);
    operator_destroy(trial.op);
    csr_free(&a);
}

static void change_last_bit_below_the_diagonal(Csr *a) {
    double *value = &a->value[a->row_start[80 * 3]];
    *value = nextafter(*value, INFINITY);
}

static void scale_rows_and_columns_apart(Csr *a) {
    for (int32_t row = 0; row < a->rows; row++)
        for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++)
            a->value[k] = ldexp(a->value[k], (row % 2 ? 40 : -40) + (a->column[k] % 2 ? 40 : -40));
}

TEST_ON_GPU(values_that_do_not_suit_one_triangle_are_held_in_full) {
    void (*const spoilers[])(Csr *) = {change_last_bit_below_the_diagonal, scale_rows_and_columns_apart};
    for (int i = 0; i < 4; i++) {
        const bool from_the_start = i % 2;
        Csr a = symmetric_sample(3, 0);
        if (from_the_start)
            spoilers[i / 2](&a);
        Trial trial = begin_halved(device, &a, 3);
        CHECK_TRIAL(&trial, trial.op->csr5->one_triangle == !from_the_start);
        if (!from_the_start) {
            spoilers[i / 2](&a);
            give_values(&trial);
        }
        CHECK_TRIAL(&trial, !trial.op->csr5->one_triangle && trial.op->fixed_point_error == 0 &&
                                trial.op->revision > 0);
        check_everything(&trial);
        operator_destroy(trial.op);
        csr_free(&a);
    }
}

TEST_ON_GPU(a_block_without_a_mirror_image_is_held_in_full) {
    Csr a = blocks_of(sample_matrix(&(MatrixSample){.runs = {{50, 3, 3}}, .column_style = COLUMNS_DIAGONALS}),
                      2, 0);
    for (int64_t k = 0; k < a.nnz; k++)
        a.value[k] = 1;
    Trial trial = begin_halved(device, &a, 2);
    CHECK_TRIAL(&trial, !trial.op->csr5->one_triangle);
    check_everything(&trial);
    operator_destroy(trial.op);
    csr_free(&a);
}

// A penalty on the diagonal is summed in floating point, and so costs the other rows nothing.
TEST_ON_GPU(one_triangle_bears_penalties_and_any_size_of_x) {
    Csr a;
    CHECK(generate_named_matrix("block3d:4", 1, &a, &device->error));
    for (int32_t row = 0; row < a.rows; row += 7)
        a.value[find_entry(&a, row, row)] = 0x1p100;
    Trial trial = begin_halved(device, &a, 3);
    CHECK_TRIAL(&trial, trial.op->csr5->one_triangle && trial.op->fixed_point_error < 1e-14);
    check_everything(&trial);
    double *x = host_alloc(&device->error, a.rows, sizeof *x), *y = device_alloc(device, a.rows, sizeof *y),
           at_one = 0;
    const double sizes[] = {1, 0x1p-950, 0x1p900, 0, INFINITY, 1};
    for (int i = 0; i < 6; i++) {
        for (int32_t row = 0; row < a.rows; row++)
            x[row] = sizes[i] * (1 + row % 3);
        double *on_device = copy_to_device(device, x, a.rows, sizeof *x), last = 0;
        operator_multiply(trial.op, &(Product){.alpha = 1, .x = on_device, .y = y});
        CHECK(device_download(device, &last, y + a.rows - 1, sizeof last));
        at_one = i == 0 ? last : at_one;
        CHECK_THAT(isfinite(sizes[i]) ? at_one != 0 && last == sizes[i] * at_one : isnan(last),
                   "x of %g gives %g", sizes[i], last);
        device_free(device, on_device);
    }
    device_free(device, y);
    free(x);
    operator_destroy(trial.op);
    csr_free(&a);
}
