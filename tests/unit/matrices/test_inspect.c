#include <math.h>
#include <stdlib.h>

#include "matrices/inspect.h"
#include "tests/unit/test.h"

// `dense` is row after row, and NaN stands for a stored zero.
static CsrFacts inspect_dense(Device *device, int rows, int columns, const double *dense) {
    Csr host, a;
    CHECK(csr_alloc(&host, rows, columns, (int64_t)rows * columns, &device->error));
    host.nnz = host.row_start[0] = 0;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++, dense++) {
            host.column[host.nnz] = j;
            host.value[host.nnz] = isnan(*dense) ? 0 : *dense;
            host.nnz += *dense != 0;
        }
        host.row_start[i + 1] = host.nnz;
    }
    CsrFacts facts;
    CHECK(csr_upload(device, &host, &a) && csr_inspect(device, &a, &facts));
    csr_device_free(device, &a);
    csr_free(&host);
    return facts;
}

TEST_ON_DEVICES(inspect_counts_diagonals_and_rows) {
    const double dense[5][5] = {
        {2, -1, -1, 0, 0}, {-1, -1, 0, 0, -7}, {0, 0, 0, 0, 0}, {0, NAN, 0, NAN, 0}, {0, -7, 0, 0, 1}};
    const CsrFacts facts = inspect_dense(device, 5, 5, dense[0]);
    CHECK(facts.positive_diagonals == 2 && facts.negative_diagonals == 1 && facts.zero_diagonals == 2);
    CHECK(facts.first_zero_diagonal == 2 && facts.empty_rows == 2 && facts.first_empty_row == 2);
    CHECK(facts.dominant_rows == 3 && facts.longest_row == 3 && facts.largest_magnitude == 7);
    CHECK(!facts.symmetric && facts.unequal_row == 0 && facts.unequal_column == 2);
    CHECK(facts.unequal_value[0] == -1 && facts.unequal_mirror[0] == 0);
}

TEST_ON_DEVICES(inspect_finds_an_entry_that_only_the_lower_triangle_has) {
    CsrFacts facts = inspect_dense(device, 3, 3, (const double[]){1, 0, 1, 3, 1, 0, 1, 0, 1});
    CHECK(!facts.symmetric && !facts.nearly_symmetric && facts.unequal_row == 1 && facts.unequal_column == 0);
    facts = inspect_dense(device, 2, 2, (const double[]){1, 0, 3, 1});
    CHECK(!facts.symmetric && facts.nearly_symmetric && facts.isolated_rows_are_read);
}

TEST_ON_DEVICES(inspect_judges_symmetry_at_any_scale) {
    for (int exponent = -290; exponent <= 290; exponent += 145) {
        const double s = pow(10, exponent), rounded = nextafter(s, 0), noise = 3e-17 * s;
        const double noisy[] = {4 * s, s, noise, rounded, 4 * s, noise, -noise, 0, 4 * s};
        const CsrFacts facts = inspect_dense(device, 3, 3, noisy);
        CHECK(facts.symmetric && facts.unequal_row == -1 && facts.first_zero_diagonal == -1);
        CHECK(!inspect_dense(device, 2, 2, (const double[]){4 * s, s, 1.000000001 * s, 4 * s}).symmetric);
    }
    const double small_block[] = {1e30, 0, 0, 0, 4, 1, 0, 2, 4};
    CHECK(!inspect_dense(device, 3, 3, small_block).symmetric);
}

TEST_ON_DEVICES(inspect_takes_rectangles_and_empty_matrices) {
    const CsrFacts tall = inspect_dense(device, 3, 2, (const double[]){1, 0, 0, 1, 5, 0});
    CHECK(!tall.symmetric && tall.zero_diagonals == 0 && tall.first_zero_diagonal == -1);
    const CsrFacts zeros = inspect_dense(device, 2, 2, (const double[]){0, 0, 0, 0});
    CHECK(zeros.symmetric && zeros.empty_rows == 2 && zeros.largest_magnitude == 0);
    CHECK(inspect_dense(device, 0, 0, NULL).first_empty_row == -1);
}

// The hub's diagonal equals the sum of its other entries, so losing or repeating one of them shows.
TEST_ON_DEVICES(inspect_sums_a_hub_row_exactly_once) {
    enum { N = 1100, HUB = 77 };
    double(*dense)[N] = calloc(N, sizeof *dense);
    CHECK(dense);
    for (int i = 0; i < N; i++) {
        dense[i][HUB] = dense[HUB][i] = -1;
        dense[i][i] = 1;
    }
    dense[HUB][HUB] = N - 1;
    const CsrFacts balanced = inspect_dense(device, N, N, dense[0]);
    dense[HUB][600] = -1.5;
    const CsrFacts tipped = inspect_dense(device, N, N, dense[0]);
    free(dense);
    CHECK(balanced.symmetric && balanced.dominant_rows == N && balanced.longest_row == N);
    CHECK(tipped.dominant_rows == N - 1 && tipped.unequal_row == HUB && tipped.unequal_column == 600);
}

TEST_ON_DEVICES(inspect_finds_the_first_difference_among_rows_of_any_length) {
    enum { N = 24 };
    uint64_t state = 1;
    for (int round = 0; round < 150; round++) {
        double dense[N][N] = {{0}};
        for (int i = 0; i < N; i++)
            for (int j = 0; j <= i; j++)
                dense[i][j] = dense[j][i] = test_random(&state) % (uint64_t)(j % 7 + 1) == 0;
        for (int change = 0; change < round % 3; change++) {
            const uint64_t at = test_random(&state) % (N * N);
            dense[at / N][at % N] = (double)(test_random(&state) % 3);
        }
        int first = 0;
        for (; first < N * N; first++) {
            const double value = dense[first / N][first % N];
            if (value != 0 && value != dense[first % N][first / N])
                break;
        }
        const CsrFacts facts = inspect_dense(device, N, N, (const double *)dense);
        CHECK(facts.symmetric == (first == N * N));
        CHECK(facts.symmetric || facts.unequal_row * N + facts.unequal_column == first);
    }
}

TEST_ON_DEVICES(inspect_finds_the_longest_column) {
    const double arrow[] = {4, 1, 1, 1, 4, 0, 1, 0, 4}, lower[] = {4, 0, 0, 1, 4, 0, 1, 0, 4};
    const double upper[] = {4, 1, 1, 0, 4, 0, 0, 0, 4}, stored_zeros[] = {4, 0, 0, NAN, 4, 0, NAN, 0, 4};
    CHECK(inspect_dense(device, 3, 3, arrow).longest_column == 3);
    CHECK(inspect_dense(device, 3, 3, lower).longest_column == 3);
    CHECK(inspect_dense(device, 3, 3, upper).longest_column == 2);
    CHECK(inspect_dense(device, 3, 1, (const double[]){1, 2, 3}).longest_column == 3);
    // New values may take the place of the zeros.
    const CsrFacts facts = inspect_dense(device, 3, 3, stored_zeros);
    CHECK(facts.symmetric && facts.longest_row == 2 && facts.longest_column == 3);
}
