#include "tests/unit/precond/precond_probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/test.h"

static double *doubles(int64_t count) {
    double *values = calloc((size_t)count + 1, sizeof *values);
    CHECK(values);
    return values;
}

Probe probe_open(Device *device, Csr a, ProbeChoice choice) {
    Probe p = {.device = device, .a = a};
    Csr uploaded = {0};
    CHECK(csr_upload(device, &a, &uploaded));
    CHECK(csr_inspect(device, &uploaded, &p.facts));
    p.op = csr5_adopt(device, &uploaded, &(OperatorOptions){.precision = choice.precision});
    p.r = device_zeroed(device, a.rows, precision_bytes(csr_precision(&a)));
    p.z = device_zeroed(device, a.rows, precision_bytes(csr_precision(&a)));
    CHECK_THAT(device_ok(device), "%s", device->error.message);
    p.m = choice.create(&(PreconditionerSetup){.a = p.op,
                                               .facts = &p.facts,
                                               .shape = choice.shape,
                                               .block_size = choice.block_size,
                                               .effort = choice.effort,
                                               .warnings = &p.warnings});
    return p;
}

void probe_close(Probe *probe) {
    device_free(probe->device, probe->z);
    device_free(probe->device, probe->r);
    preconditioner_destroy(probe->m);
    operator_destroy(probe->op);
    csr_free(&probe->a);
}

// As the engines do, with r on the host.
static void apply_diagonal(const Probe *probe, const void *r) {
    const Precision precision = probe->op->precision;
    const int64_t rows = probe->a.rows, padded = padded_rows(rows);
    double *z = doubles(2 * padded);
    CHECK(device_download(probe->device, z, probe->m->inverse_diagonal, padded * precision_bytes(precision)));
    for (int64_t i = rows; i < padded; i++)
        CHECK(load_scalar(z, precision, i) == 0);
    for (int64_t i = 0; i < rows; i++)
        store_scalar(z, precision, i, product_of(load_scalar(z, precision, i), load_scalar(r, precision, i)));
    device_upload(probe->device, probe->z, z, rows * precision_bytes(precision));
    free(z);
}

void probe_apply(const Probe *probe, double *vector, bool skip) {
    Device *device = probe->device;
    CHECK_THAT(probe->m, "%s", device->error.message);
    const Precision precision = probe->op->precision;
    const size_t bytes = (size_t)probe->a.rows * precision_bytes(precision);
    const int32_t parts = probe->a.rows * precision_parts(precision);
    double *staged = doubles(parts);
    int *flag = device_alloc(device, 1, sizeof *flag);
    for (int32_t i = 0; i < parts; i++)
        store_real(staged, precision, i, vector[i]);
    device_upload(device, probe->r, staged, bytes);
    device_fill(device, flag, skip, sizeof *flag);
    if (probe->m->apply)
        probe->m->apply(probe->m, probe->r, probe->z, flag);
    else
        apply_diagonal(probe, staged);
    CHECK_THAT(device_download(device, staged, probe->z, bytes), "%s", device->error.message);
    for (int32_t i = 0; i < parts; i++)
        vector[i] = load_real(staged, precision, i);
    device_free(device, flag);
    free(staged);
}

static double *random_vector(int32_t n) {
    double *x = doubles(n);
    uint64_t state = 7;
    for (int32_t i = 0; i < n; i++)
        x[i] = 0.5 + test_uniform(&state);
    return x;
}

double probe_defect(const Probe *probe) {
    const Csr *a = &probe->a;
    const Precision wide = csr_precision(a);
    double *x = random_vector(2 * a->rows), *z = doubles(2 * (int64_t)a->rows), worst = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        Complex sum = 0;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            sum += csr_value(a, at) * load_scalar(x, wide, a->column[at]);
        store_scalar(z, wide, i, sum);
    }
    probe_apply(probe, z, false);
    for (int32_t i = 0; i < a->rows; i++) {
        Complex miss = 0;
        double size = 0;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            const Complex exact = load_scalar(x, wide, a->column[at]);
            miss += csr_value(a, at) * (exact - load_scalar(z, wide, a->column[at]));
            size += magnitude_of(csr_value(a, at) * exact);
        }
        CHECK_THAT(isfinite(magnitude_of(load_scalar(z, wide, i))), "z[%d] is not finite", i);
        worst = size > 0 ? fmax(worst, magnitude_of(miss) / size) : worst;
    }
    free(x);
    free(z);
    return worst;
}

Complex *probe_dense_inverse(const Probe *probe) {
    const int64_t n = probe->a.rows;
    const Precision wide = csr_precision(&probe->a);
    Complex *m = (Complex *)doubles(2 * n * n);
    double *column = doubles(2 * n);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++)
            store_scalar(column, wide, i, i == j);
        probe_apply(probe, column, false);
        for (int64_t i = 0; i < n; i++)
            m[j * n + i] = load_scalar(column, wide, i);
    }
    free(column);
    return m;
}

void probe_check_definite(const Probe *probe, double sign) {
    const int64_t n = probe->a.rows;
    const double rounding = probe->op->precision == PRECISION_SINGLE ? 1e-6 : 1e-11;
    Complex *m = probe_dense_inverse(probe);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double apart = magnitude_of(m[i * n + j] - conjugate(m[j * n + i]));
            CHECK_THAT(apart <= rounding * sqrt(real_part(m[i * n + i] * m[j * n + j])),
                       "entry (%d, %d) is %g from its mirror", (int)i, (int)j, apart);
        }
    }
    for (int64_t i = 0; i < n; i++) { // Cholesky's, by rows
        for (int64_t j = 0; j <= i; j++) {
            Complex rest = sign * m[i * n + j];
            for (int64_t k = 0; k < j; k++)
                rest -= m[i * n + k] * conjugate(m[j * n + k]);
            CHECK_THAT(j < i || real_part(rest) > 0, "pivot %d is %g", (int)i, real_part(rest));
            m[i * n + j] = j < i ? rest / real_part(m[j * n + j]) : sqrt(real_part(rest));
        }
    }
    free(m);
}

void probe_check_repeatable(Device *device, Csr (*matrix)(void), ProbeChoice choice) {
    Probe first = probe_open(device, matrix(), choice), second = probe_open(device, matrix(), choice);
    const int32_t n = first.a.rows * precision_parts(csr_precision(&first.a));
    double *expected = random_vector(n), *again = random_vector(n), *poison = doubles(n);
    for (int32_t i = 0; i < n; i++)
        poison[i] = NAN;
    probe_apply(&first, expected, false);
    probe_apply(&second, poison, false);
    probe_apply(&second, again, false);
    probe_apply(&second, poison, true);
    CHECK(memcmp((char *)again, (char *)expected, (size_t)n * sizeof *again) == 0);
    CHECK(memcmp((char *)poison, (char *)expected, (size_t)n * sizeof *poison) == 0);
    free(expected);
    free(again);
    free(poison);
    probe_close(&first);
    probe_close(&second);
}
