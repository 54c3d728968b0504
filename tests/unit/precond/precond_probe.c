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
    p.r = device_zeroed(device, a.rows, sizeof(double));
    p.z = device_zeroed(device, a.rows, sizeof(double));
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

void probe_apply(const Probe *probe, double *vector, bool skip) {
    Device *device = probe->device;
    CHECK_THAT(probe->m, "%s", device->error.message);
    const Precision precision = probe->op->precision;
    const size_t bytes = (size_t)probe->a.rows * precision_bytes(precision);
    double *staged = doubles(probe->a.rows);
    int *flag = device_alloc(device, 1, sizeof *flag);
    for (int32_t i = 0; i < probe->a.rows; i++)
        store_real(staged, precision, i, vector[i]);
    device_upload(device, probe->r, staged, bytes);
    device_fill(device, flag, skip, sizeof *flag);
    probe->m->apply(probe->m, probe->r, probe->z, flag);
    CHECK_THAT(device_download(device, staged, probe->z, bytes), "%s", device->error.message);
    for (int32_t i = 0; i < probe->a.rows; i++)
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
    double *x = random_vector(a->rows), *z = doubles(a->rows), worst = 0;
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            z[i] += a->value[at] * x[a->column[at]];
    probe_apply(probe, z, false);
    for (int32_t i = 0; i < a->rows; i++) {
        double miss = 0, size = 0;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            miss += a->value[at] * (x[a->column[at]] - z[a->column[at]]);
            size += fabs(a->value[at] * x[a->column[at]]);
        }
        CHECK_THAT(isfinite(z[i]), "z[%d] is %g", i, z[i]);
        worst = size > 0 ? fmax(worst, fabs(miss) / size) : worst;
    }
    free(x);
    free(z);
    return worst;
}

void probe_check_definite(const Probe *probe, double sign) {
    const int64_t n = probe->a.rows;
    const double rounding = probe->op->precision == PRECISION_SINGLE ? 1e-6 : 1e-11;
    double *m = doubles(n * n);
    for (int64_t i = 0; i < n; i++) {
        m[i * n + i] = sign;
        probe_apply(probe, &m[i * n], false);
        for (int64_t j = 0; j < i; j++)
            CHECK_THAT(fabs(m[i * n + j] - m[j * n + i]) <= rounding * sqrt(m[i * n + i] * m[j * n + j]),
                       "entry (%d, %d) is %g, and its mirror %g", (int)i, (int)j, m[i * n + j], m[j * n + i]);
    }
    for (int64_t i = 0; i < n; i++) { // Cholesky's, by rows
        for (int64_t j = 0; j <= i; j++) {
            double rest = m[i * n + j];
            for (int64_t k = 0; k < j; k++)
                rest -= m[i * n + k] * m[j * n + k];
            CHECK_THAT(j < i || rest > 0, "pivot %d is %g", (int)i, rest);
            m[i * n + j] = j < i ? rest / m[j * n + j] : sqrt(rest);
        }
    }
    free(m);
}

void probe_check_repeatable(Device *device, Csr (*matrix)(void), ProbeChoice choice) {
    Probe first = probe_open(device, matrix(), choice), second = probe_open(device, matrix(), choice);
    const int32_t n = first.a.rows;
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
