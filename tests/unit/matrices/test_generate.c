#include "tests/unit/matrices/io/file_samples.h"

#include "matrices/generate.h"
#include "matrices/inspect.h"
#include "matrices/search.h"
#include "runtime/memory.h"

#include <math.h>

static Csr generated(const char *name, int threads) {
    Error error = {0};
    Csr a;
    CHECK_THAT(generate_named_matrix(name, threads, &a, &error), "%s", error.message);
    return a;
}

static void check_laplacian(const Csr *a) {
    for (int32_t i = 0; i < a->rows; i++) {
        double sum = 0;
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            CHECK(k == a->row_start[i] || a->column[k - 1] < a->column[k]);
            CHECK(a->column[k] == i || (a->value[k] <= -0.5 && a->value[k] > -1.5));
            sum += a->value[k];
        }
        CHECK(fabs(sum - 1e-4) < 1e-9);
    }
}

TEST_ON_CPU(generated_laplacians) {
    static const struct {
        const char *name;
        int32_t rows;
        int64_t least_nnz, most_nnz;
    } CASES[] = {
        {"grid2d:128", 16384, 81408, 81408},    // 5 n^2 - 4 n
        {"grid3d:24", 13824, 93312, 93312},     // 7 n^3 - 6 n^2
        {"box3d:21", 9261, 226981, 226981},     // (3 n - 2)^3
        {"block3d:5", 375, 19773, 19773},       // 9 (3 n - 2)^3
        {"mesh3d:24", 13824, 200000, 221184},   // 15 neighbours, fewer at the faces
        {"powerlaw:14", 16384, 300000, 409600}, // 12 edges a row, less the repeated ones
        {"mesh3d:1", 1, 1, 1},
        {"box3d:1", 1, 1, 1},
    };
    for (size_t k = 0; k < sizeof CASES / sizeof *CASES; k++) {
        Csr a = generated(CASES[k].name, 1), again = generated(CASES[k].name, 3);
        CsrFacts facts;
        CHECK_THAT(a.rows == CASES[k].rows && a.nnz >= CASES[k].least_nnz && a.nnz <= CASES[k].most_nnz,
                   "%s has %d rows and %" PRId64 " entries", CASES[k].name, a.rows, a.nnz);
        CHECK(same_csr(&a, &again) && csr_inspect(device, &a, &facts) && facts.symmetric);
        CHECK((facts.longest_row > 1000) == (CASES[k].name[0] == 'p'));
        check_laplacian(&a);
        csr_free(&a);
        csr_free(&again);
    }
}

static void check_middle_row(const char *name, const int32_t *columns, const double *values, int64_t length) {
    Csr a = generated(name, 1);
    int64_t start = a.row_start[a.rows / 2];
    CHECK(a.row_start[a.rows / 2 + 1] - start == length && same_bits(a.value + start, values, length));
    CHECK(memcmp(a.column + start, columns, (size_t)length * sizeof *columns) == 0);
    csr_free(&a);
}

TEST(generated_stencils) {
    static const int32_t STAR[] = {4, 10, 12, 13, 14, 16, 22};
    check_middle_row("poisson2d:3", (int32_t[]){1, 3, 4, 5, 7}, (double[]){-1, -1, 4, -1, -1}, 5);
    check_middle_row("poisson3d:3", STAR, (double[]){-1, -1, -1, 6, -1, -1, -1}, 7);
    check_middle_row("convdiff3d:3", STAR, (double[]){-3.5, -6, -11, 23.5, -1, -1, -1}, 7);
}

TEST(generated_waves_are_symmetric_or_hermitian) {
    for (int hermitian = 0; hermitian < 2; hermitian++) {
        const char *name = hermitian ? "magnetic3d:21" : "helmholtz3d:21";
        Csr a = generated(name, 1), again = generated(name, 3);
        CHECK(a.is_complex && a.nnz == 62181 && same_csr(&a, &again) && has_imaginary_part(a.value, a.nnz));
        for (int32_t i = 0; i < a.rows; i++) {
            double others = 0;
            for (int64_t k = a.row_start[i]; k < a.row_start[i + 1]; k++) {
                const Complex image = scalar_at(&a, a.column[k], i);
                CHECK(csr_value(&a, k) == (hermitian ? conjugate(image) : image));
                others += a.column[k] == i ? 0 : magnitude_of(image);
            }
            CHECK(!hermitian || real_part(scalar_at(&a, i, i)) > others - 1e-14);
        }
        csr_free(&a);
        csr_free(&again);
    }
}

TEST(generators_refuse_bad_names) {
    static const FileSample NAMES[] = {{"poison2d:3", "the kinds are poisson2d"},
                                       {"box3d", "gen:KIND:SIZE"},
                                       {"box3d:0", "from 1 to 1290"},
                                       {"box3d:1291", "from 1 to 1290"},
                                       {"box3d:3x", "whole number"},
                                       {"powerlaw:100", "from 1 to 30"}};
    for (size_t k = 0; k < sizeof NAMES / sizeof *NAMES; k++) {
        Error error = {0};
        Csr a;
        CHECK(!generate_named_matrix(NAMES[k].text, 1, &a, &error) && error.status == STATUS_BAD_INPUT);
        CHECK_THAT(strstr(error.message, NAMES[k].message), "%s", error.message);
    }
}

TEST(generators_refuse_what_the_host_cannot_hold) {
    if (host_free_bytes() > (size_t)2e12)
        test_skip("this host could hold it");
    Error error = {0};
    Csr a;
    CHECK(!generate_named_matrix("block3d:894", 1, &a, &error) && error.status == STATUS_NO_MEMORY);
    CHECK_THAT(strstr(error.message, "(2100.7 GB) needed"), "%s", error.message);
}
