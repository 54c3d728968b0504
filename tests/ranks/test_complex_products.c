// One rank's rows of a complex matrix. Small integers make every result exact.
#include "spmv/operator.h"
#include "tests/ranks/world.h"

enum { ROWS = 90, ROW_LENGTH = 5 };
enum { X, SCALE, WEIGHT, Y, VECTORS };

static Complex small_complex(uint64_t *seed) {
    const double re = (double)(test_random(seed) % 9) - 4;
    return complex_of(re, (double)(test_random(seed) % 9) - 4);
}

static Csr scattered_matrix(uint64_t *seed) {
    Csr a;
    CHECK(csr_alloc_like(&a, (Csr){ROWS, ROWS, (int64_t)ROWS * ROW_LENGTH, .is_complex = true}, &(Error){0}));
    for (int64_t row = 0; row <= ROWS; row++)
        a.row_start[row] = row * ROW_LENGTH;
    for (int64_t k = 0; k < a.nnz; k++) {
        a.column[k] =
            (int32_t)(k % ROW_LENGTH * (ROWS / ROW_LENGTH) + test_random(seed) % (ROWS / ROW_LENGTH));
        store_scalar(a.value, PRECISION_COMPLEX, k, small_complex(seed));
    }
    return a;
}

static void check_results(Operator *op, const Csr *a, Share share, double factor, uint64_t *seed) {
    Device *device = op->device;
    Complex v[VECTORS][ROWS], ax[ROWS] = {0}, y[ROWS], *on[VECTORS], sums[2];
    for (int k = 0; k < VECTORS; k++) {
        for (int row = 0; row < ROWS; row++)
            v[k][row] = small_complex(seed);
        on[k] = device_uploaded(device, v[k] + share.first, share.count, sizeof(Complex));
    }
    for (int64_t k = 0; k < a->nnz; k++)
        ax[k / ROW_LENGTH] += factor * csr_value(a, k) * v[X][a->column[k]];
    const size_t bytes = (size_t)share.count * sizeof *y;

    operator_multiply(op, &(Product){.alpha = 2, .x = on[X], .y = on[Y], .scale = on[SCALE]});
    CHECK(device_download(device, y, on[Y], bytes));
    for (int32_t i = 0, row = share.first; i < share.count; i++, row++)
        CHECK(y[i] == 2 * ax[row] * v[SCALE][row]);

    operator_residual(op, (Residual){(double *)on[WEIGHT], (double *)on[X], .r = (double *)on[Y]});
    CHECK(device_download(device, y, on[Y], bytes));
    for (int32_t i = 0, row = share.first; i < share.count; i++, row++)
        CHECK(y[i] == v[WEIGHT][row] - ax[row]);

    double *sums_on = device_alloc(device, 1, sizeof sums);
    for (int unconjugated = 0; unconjugated < 2; unconjugated++) {
        CHECK(operator_multiply(op, &(Product){.alpha = 1,
                                               .x = on[X],
                                               .y = on[Y],
                                               .dot_with = on[WEIGHT],
                                               .sums = sums_on,
                                               .dot_only = true,
                                               .unconjugated = unconjugated}));
        CHECK(device_download(device, sums, sums_on, sizeof sums));
        for (int32_t row = share.first; row < share.first + share.count; row++)
            sums[0] -= (unconjugated ? v[WEIGHT][row] : conjugate(v[WEIGHT][row])) * ax[row];
        CHECK(sums[0] == 0);
    }
    device_free_each(device, on[X], on[SCALE], on[WEIGHT], on[Y], sums_on);
}

TEST_ON_RANKS(distributed_complex_products_match_the_whole_matrix) {
    uint64_t seed = 1;
    Csr a = scattered_matrix(&seed);
    for (Sharing sharing = EVEN_SHARES; sharing < SHARINGS; sharing++) {
        const Share share = share_of(ROWS, 1, sharing);
        Csr part, given, exported, found;
        Halo *halo = upload_share(device, &a, share, share, &part);
        CHECK(csr_download(device, &part, &given));
        Operator *op = operator_adopt(device, &part, &(OperatorOptions){.halo = halo});
        CHECK_THAT(op, "%s", device->error.message);
        check_results(op, &a, share, 1, &seed);

        for (int64_t k = 0; k < csr_value_count(&given); k++)
            given.value[k] *= -3;
        double *values = device_uploaded(device, given.value, given.nnz, sizeof(Complex));
        operator_set_values(op, values, NULL);
        check_results(op, &a, share, -3, &seed);
        CHECK(operator_export_csr(op, &exported) && csr_download(device, &exported, &found));
        for (int64_t k = 0; k < given.nnz; k++)
            CHECK(csr_value(&found, k) == csr_value(&given, k));

        device_free(device, values);
        csr_device_free(device, &exported);
        csr_free(&found);
        csr_free(&given);
        operator_destroy(op);
        halo_destroy(halo);
    }
    csr_free(&a);
}
