// CSR5 against a higher-precision product, on the shapes that tiles find hard.
#include <string.h>

#include "matrices/generate.h"
#include "tests/unit/spmv/spmv_trials.h"

static void check_structure(Trial *trial) {
    check_product(trial, 0);
    check_product(trial, WITH_EVERYTHING | Y_IS_Z);
    const size_t size = precision_bytes(csr_precision(trial->a));
    double *diagonal = device_alloc(trial->device, trial->a->rows, size);
    device_fill(trial->device, diagonal, 0xff, trial->a->rows * size);
    operator_diagonal(trial->op, diagonal);
    check_diagonal(trial, diagonal);
    device_free(trial->device, diagonal);
    check_export(trial);
    check_residual(trial);
}

static void check_one_product(Trial *trial) {
    check_product(trial, WITH_EVERYTHING);
    check_residual(trial);
}

static int entries_in_a_tile(Device *device, int sigma) {
    Csr a = sample_matrix(&(MatrixSample){.runs = {{1, 1, 1}}});
    const Trial trial = begin_trial(device, &a, &(OperatorOptions){.sigma = sigma}, csr5_adopt);
    const int entries = trial.op->csr5->omega * trial.op->csr5->sigma;
    operator_destroy(trial.op);
    csr_free(&a);
    return entries;
}

TEST_ON_DEVICES(csr5_without_entries) {
    try_variants(device, &(MatrixSample){.runs = {{1, 0, 0}}}, EVERY_SIGMA_OR_KERNEL, check_structure);
    try_variants(device, &(MatrixSample){.runs = {{700, 0, 0}}}, EVERY_SIGMA_OR_KERNEL, check_structure);
}

TEST_ON_DEVICES(csr5_without_rows) {
    try_variants(device, &(MatrixSample){.columns = 5}, EVERY_SIGMA, check_structure);
}

TEST_ON_DEVICES(csr5_one_row) {
    try_variants(device, &(MatrixSample){.runs = {{1, 1, 1}}}, EVERY_VARIANT, check_structure);
    try_variants(device, &(MatrixSample){.runs = {{1, 1500, 1500}}, .columns = 2000}, EVERY_VARIANT,
                 check_structure);
}

TEST_ON_DEVICES(csr5_one_entry_a_row) {
    try_variants(device, &(MatrixSample){.runs = {{1100, 1, 1}}, .columns = 1}, EVERY_SIGMA_OR_KERNEL,
                 check_structure);
    try_variants(device, &(MatrixSample){.runs = {{1100, 1, 1}}, .column_style = COLUMNS_STENCIL},
                 EVERY_VARIANT, check_structure);
}

TEST_ON_DEVICES(csr5_runs_of_empty_rows) {
    const MatrixSample sample = {.runs = {{600, 0, 0},
                                          {150, 1, 9},
                                          {1, 0, 0},
                                          {100, 3, 3},
                                          {700, 0, 0},
                                          {300, 0, 3},
                                          {1, 700, 700},
                                          {550, 0, 0}},
                                 .column_style = COLUMNS_BANDED};
    try_variants(device, &sample, EVERY_VARIANT, check_structure);
}

TEST_ON_DEVICES(csr5_empty_rows_on_tile_edges) {
    for (const int *sigma = csr5_sigmas(device, false); *sigma; sigma++) {
        const int tile = entries_in_a_tile(device, *sigma);
        const MatrixSample sample = {
            .runs =
                {{2, 0, 0}, {tile / 4, 4, 4}, {3, 0, 0}, {1, tile, tile}, {1, 0, 0}, {tile, 1, 1}, {5, 0, 0}},
            .sigma = *sigma};
        try_variants(device, &sample, EVERY_KERNEL, check_structure);
    }
}

TEST_ON_DEVICES(csr5_mostly_empty_rows) {
    try_variants(device, &(MatrixSample){.runs = {{9000, 0, 1}, {3000, 0, 0}, {9000, 0, 3}}}, EVERY_SIGMA,
                 check_structure);
}

TEST_ON_DEVICES(csr5_entries_at_and_next_to_a_tile_multiple) {
    for (const int *sigma = csr5_sigmas(device, false); *sigma; sigma++) {
        const int tile = entries_in_a_tile(device, *sigma);
        for (int last = 7; last <= 9; last++) {
            const MatrixSample sample = {.runs = {{tile / 4 - 1, 8, 8}, {1, last, last}},
                                         .columns = 400,
                                         .column_style = COLUMNS_STENCIL,
                                         .sigma = *sigma};
            try_variants(device, &sample, EVERY_KERNEL, check_structure);
        }
    }
}

TEST_ON_DEVICES(csr5_row_across_hundreds_of_tiles) {
    for (const int *sigma = csr5_sigmas(device, false); *sigma; sigma++) {
        const int length = 200 * entries_in_a_tile(device, *sigma) + 3;
        const MatrixSample sample = {
            .runs = {{20, 0, 9}, {1, length, length}, {20, 0, 9}}, .columns = length + 50, .sigma = *sigma};
        try_variants(device, &sample, ONE_VARIANT, check_one_product);
    }
}

// The short rows move the place in a lane at which rows end, and an empty row spoils a tile.
TEST_ON_DEVICES(csr5_rows_as_long_as_a_lane) {
    for (const int *sigma = csr5_sigmas(device, false); *sigma; sigma++) {
        const RowRun even = {150, *sigma, *sigma};
        const MatrixSample sample = {.runs = {even, {1, 1, 1}, even, {1, 0, 0}, even, {1, 2, 2}, even},
                                     .columns = 600 + 2 * *sigma,
                                     .column_style = COLUMNS_DIAGONALS,
                                     .sigma = *sigma};
        try_variants(device, &sample, EVERY_KERNEL, check_structure);
    }
}

TEST_ON_CPU(csr5_takes_sigma_from_a_stencil_and_shares_its_columns) {
    const struct {
        const char *name;
        int sigma;
    } cases[] = {{"grid2d:90", 5}, {"grid3d:40", 7}, {"box3d:30", 27}, {"mesh3d:12", 32}};
    for (int i = 0; i < 4; i++) {
        Csr a;
        CHECK(generate_named_matrix(cases[i].name, 1, &a, &device->error));
        Trial trial = begin_trial(device, &a, &(OperatorOptions){0}, csr5_adopt);
        CHECK_TRIAL(&trial, trial.op->csr5->sigma == cases[i].sigma);
        CHECK_TRIAL(&trial, (trial.op->bytes_read < 11.0 * (double)a.nnz) == (cases[i].sigma != 32));
        check_structure(&trial);
        operator_destroy(trial.op);
        csr_free(&a);
    }
}

TEST_ON_DEVICES(csr5_rows_24_orders_of_magnitude_apart) {
    const MatrixSample sample = {.runs = {{200, 1, 12}, {6, 100, 700}, {100, 1, 2}},
                                 .columns = 900,
                                 .value_style = VALUES_DISTANT_ROWS};
    try_variants(device, &sample, EVERY_VARIANT, check_one_product);
}

TEST_ON_DEVICES(csr5_stencil) {
    const MatrixSample sample = {
        .runs = {{500, 7, 7}}, .column_style = COLUMNS_STENCIL, .value_style = VALUES_DOUBLES};
    try_variants(device, &sample, EVERY_VARIANT, check_structure);
}

TEST_ON_DEVICES(csr5_band) {
    const MatrixSample sample = {
        .runs = {{200, 5, 30}}, .column_style = COLUMNS_BANDED, .value_style = VALUES_FLOATS};
    try_variants(device, &sample, EVERY_VARIANT, check_structure);
}

TEST_ON_DEVICES(csr5_columns_near_the_diagonal) {
    const MatrixSample sample = {.runs = {{400, 2, 14}},
                                 .columns = 6000,
                                 .column_style = COLUMNS_WINDOWED,
                                 .value_style = VALUES_ONE_DOUBLE};
    try_variants(device, &sample, EVERY_VARIANT, check_structure);
}

TEST_ON_DEVICES(csr5_only_some_tiles_fit_narrow_columns) {
    const MatrixSample sample = {.runs = {{1600, 5, 5}}, .columns = 150000, .column_style = COLUMNS_PATCHY};
    try_variants(device, &sample, EVERY_VARIANT, check_structure);
}

// Long runs of columns fit patches, up to the matrix's edges. The scattered stretches don't.
TEST_ON_GPU(csr5_only_some_tiles_fit_patches) {
    Csr a = sample_matrix(&(MatrixSample){.runs = {{1601, 24, 30}}, .column_style = COLUMNS_PATCHY});
    for (Precision precision = PRECISION_DOUBLE; precision <= PRECISION_SINGLE; precision++) {
        for (int exact = 0; exact < 2; exact++) {
            draw_values(&a, exact ? VALUES_INTEGERS : VALUES_DOUBLES, 3);
            const OperatorOptions options = {.precision = precision, .sigma = 16, .coding = CODING_PATCHES};
            Trial trial = begin_trial(device, &a, &options, csr5_adopt);
            trial.exact = exact;
            CHECK_TRIAL(&trial, strstr(trial.op->csr5->layout, "patches in ") &&
                                    !strstr(trial.op->csr5->layout, " 0%"));
            check_structure(&trial);
            operator_destroy(trial.op);
        }
    }
    csr_free(&a);
}

TEST_ON_DEVICES(csr5_power_law) {
    const MatrixSample sample = {
        .runs = {{2, 900, 2500}, {20, 30, 200}, {500, 1, 8}, {1, 1200, 1200}, {700, 0, 2}},
        .columns = 90000,
        .column_style = COLUMNS_HUBS,
        .value_style = VALUES_DOUBLES};
    try_variants(device, &sample, EVERY_SIGMA_OR_KERNEL, check_structure);
}

TEST_ON_DEVICES(csr5_more_rows_than_columns) {
    const MatrixSample sample = {.runs = {{900, 0, 6}}, .columns = 11, .column_style = COLUMNS_BANDED};
    try_variants(device, &sample, EVERY_SIGMA_OR_KERNEL, check_structure);
}

TEST_ON_DEVICES(csr5_random_shapes) {
    static const int longest[] = {0, 1, 2, 5, 17, 40, 130, 600};
    for (uint64_t round = 0, seed = 1; round < 6; round++) {
        MatrixSample sample = {.columns = 600 + (int32_t)(test_random(&seed) % 5000),
                               .column_style = (ColumnStyle)(round % (COLUMNS_PATCHY + 1)),
                               .seed = round};
        for (RowRun *run = sample.runs; run < sample.runs + MAX_ROW_RUNS; run++) {
            run->longest = longest[test_random(&seed) % 8];
            run->shortest = test_random(&seed) % 2 ? 0 : run->longest;
            run->count =
                (int)(test_random(&seed) % (2 + (device->is_gpu ? 1500 : 6000) / (run->longest + 4)));
        }
        try_variants(device, &sample, EVERY_SIGMA_OR_KERNEL, check_structure);
    }
}

// The shapes above once more, smaller, since only the arithmetic differs.
TEST_ON_DEVICES(csr5_complex_shapes) {
    static const MatrixSample samples[] = {
        {.columns = 5},
        {.runs = {{70, 0, 0}}},
        {.runs = {{1, 1, 1}}},
        {.runs = {{1, 1500, 1500}}, .columns = 2000},
        {.runs = {{600, 1, 1}}, .columns = 1},
        {.runs = {{60, 0, 0}, {150, 1, 9}, {300, 0, 0}, {200, 0, 3}, {1, 700, 700}, {50, 0, 0}},
         .column_style = COLUMNS_BANDED},
        {.runs = {{100, 1, 12}, {3, 100, 700}, {50, 1, 2}},
         .columns = 900,
         .value_style = VALUES_DISTANT_ROWS},
        {.runs = {{150, 7, 7}, {1, 1, 1}, {105, 7, 7}},
         .columns = 300,
         .column_style = COLUMNS_DIAGONALS,
         .value_style = VALUES_DOUBLES},
        {.runs = {{1000, 3, 3}}, .columns = 150000, .column_style = COLUMNS_PATCHY},
    };
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++) {
        MatrixSample sample = samples[i];
        sample.is_complex = true;
        try_variants(device, &sample, EVERY_VARIANT, check_structure);
    }
    const MatrixSample many_blocks = {.runs = {{3000, 7, 7}, {1, 30000, 30000}, {300, 0, 0}, {2000, 0, 20}},
                                      .columns = 40000,
                                      .column_style = COLUMNS_PATCHY,
                                      .is_complex = true};
    try_variants(device, &many_blocks, ONE_VARIANT, check_structure);
}

// Hundreds of thread blocks, or of the CPU's chunks, with rows that span several.
TEST_ON_DEVICES(csr5_many_blocks) {
    const MatrixSample sample = {
        .runs =
            {{40000, 9, 9}, {1, 50000, 50000}, {3000, 0, 0}, {2, 20000, 30000}, {20000, 0, 50}, {9, 0, 0}},
        .column_style = COLUMNS_PATCHY};
    Csr a = sample_matrix(&sample);
    const OperatorOptions variants[] = {
        {0}, {.precision = PRECISION_SINGLE, .sigma = csr5_sigmas(device, false)[0]}};
    for (int i = 0; i < 2; i++) {
        Trial trial = begin_trial(device, &a, &variants[i], csr5_adopt);
        trial.exact = true;
        check_structure(&trial);
        operator_destroy(trial.op);
    }
    csr_free(&a);
}
