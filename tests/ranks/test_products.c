#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spmv/operator.h"
#include "tests/ranks/world.h"
#include "tests/unit/hard_systems.h"
#include "tests/unit/matrices/shuffled_mesh.h"

static double *random_vector(int32_t count, uint64_t seed) {
    double *vector = malloc(((size_t)count + 1) * sizeof *vector);
    CHECK(vector);
    for (int32_t i = 0; i < count; i++)
        vector[i] = test_uniform(&seed) - 0.5;
    return vector;
}

static void *upload_as(Device *device, const double *whole, Share share, Precision precision) {
    double *narrow = calloc((size_t)share.count + 1, sizeof *narrow);
    CHECK(narrow);
    for (int32_t i = 0; i < share.count; i++)
        store_real(narrow, precision, i, whole[share.first + i]);
    void *copy = device_uploaded(device, narrow, share.count, precision_bytes(precision));
    free(narrow);
    return copy;
}

static long double row_times(const Csr *a, int32_t row, const double *x, double *magnitude) {
    long double sum = 0;
    *magnitude = 0;
    for (int64_t k = a->row_start[row]; k < a->row_start[row + 1]; k++) {
        sum += (long double)a->value[k] * x[a->column[k]];
        *magnitude += fabs(a->value[k] * x[a->column[k]]);
    }
    return sum;
}

// y = z + s .* (2 A x - z), in place of z
static void check_product(Operator *op, const Csr *a, Share share, double factor) {
    Device *device = op->device;
    double *x = random_vector(a->rows, 1), *z = random_vector(a->rows, 2), *s = random_vector(a->rows, 3);
    void *on_x = upload_as(device, x, share, op->precision),
         *on_z = upload_as(device, z, share, op->precision);
    void *on_s = upload_as(device, s, share, op->precision), *y = random_vector(share.count, 4);
    operator_multiply(op, &(Product){2, -1, on_x, on_z, on_z, .scale = on_s, .add = on_z});
    CHECK(device_download(device, y, on_z, (size_t)share.count * precision_bytes(op->precision)));
    for (int32_t i = 0, row = share.first; i < share.count; i++, row++) {
        double magnitude;
        const long double exact = z[row] + s[row] * (2 * factor * row_times(a, row, x, &magnitude) - z[row]);
        CHECK_THAT(fabsl(load_real(y, op->precision, i) - exact) <=
                       64 * precision_epsilon(op->precision) * (1 + fabs(factor) * magnitude),
                   "row %d", row);
    }
    device_free_each(device, on_x, on_z, on_s);
    free(x), free(z), free(s), free(y);
}

// b is Ax rounded, so the residual is smaller than what rounding either part of a row would lose.
static void check_residual(Operator *op, const Csr *a, Share share) {
    Device *device = op->device;
    double *x = random_vector(a->rows, 5), *b = random_vector(a->rows, 6), *r = random_vector(share.count, 7),
           magnitude;
    for (int32_t row = 0; row < a->rows; row++)
        b[row] = (double)row_times(a, row, x, &magnitude);
    const Residual on = {upload_as(device, b, share, PRECISION_DOUBLE),
                         upload_as(device, x, share, PRECISION_DOUBLE),
                         .r = device_alloc(device, share.count, sizeof *r)};
    operator_residual(op, on);
    CHECK(device_download(device, r, on.r, (size_t)share.count * sizeof *r));
    for (int32_t i = 0, row = share.first; i < share.count; i++, row++) {
        const long double exact = b[row] - row_times(a, row, x, &magnitude);
        CHECK_THAT(fabsl(r[i] - exact) <= 8 * LDBL_EPSILON * magnitude, "row %d: %g for %Lg", row, r[i],
                   exact);
    }
    device_free_each(device, (void *)on.b, (void *)on.x, on.r);
    free(x), free(b), free(r);
}

static void check_export(Operator *op, const Csr *given) {
    Csr on_device, found;
    CHECK(operator_export_csr(op, &on_device) && csr_download(op->device, &on_device, &found));
    CHECK(found.nnz == given->nnz &&
          memcmp(found.row_start, given->row_start, ((size_t)found.rows + 1) * sizeof(int64_t)) == 0);
    for (int64_t k = 0; k < found.nnz; k++)
        CHECK(found.column[k] == given->column[k] && found.value[k] == given->value[k]);
    csr_device_free(op->device, &on_device);
    csr_free(&found);
}

static void check_operator(Device *device, const Csr *a, Share share, OperatorOptions options) {
    Csr part, host;
    options.halo = upload_share(device, a, share, share, &part);
    CHECK(csr_download(device, &part, &host));
    Operator *op = operator_adopt(device, &part, &options);
    CHECK_THAT(op, "%s", device->error.message);
    check_product(op, a, share, 1);
    if (options.precision == PRECISION_DOUBLE) {
        check_residual(op, a, share);
        check_export(op, &host);
    }
    for (int64_t k = 0; k < host.nnz; k++)
        host.value[k] *= -3;
    double *values = device_uploaded(device, host.value, host.nnz, sizeof *values);
    operator_set_values(op, values, NULL);
    check_product(op, a, share, -3);
    device_free(device, values);
    operator_destroy(op);
    halo_destroy(options.halo);
    csr_free(&host);
}

TEST_ON_RANKS(distributed_products_match_the_whole_matrix) {
    Csr matrices[] = {hard_random(3, 2, 1), hard_random(300, 5, 2),
                      amg_plane((AmgPlane){.size = 14, .convection = 1, .hubs = 1}),
                      shuffled_mesh((MeshShape){5, 4, 3, .node_size = 3}, NULL)};
    for (int m = 0; m < 4; m++) {
        const int node_size = m == 3 ? 3 : 1;
        for (Sharing sharing = EVEN_SHARES; sharing < SHARINGS; sharing++) {
            const Share share = share_of(matrices[m].rows, node_size, sharing);
            check_operator(device, &matrices[m], share,
                           (OperatorOptions){.node_size = node_size, .triangle = TRIANGLE_WHERE_POSSIBLE});
            check_operator(device, &matrices[m], share, (OperatorOptions){.precision = PRECISION_SINGLE});
        }
        csr_free(&matrices[m]);
    }
}
