#include "precond/ilu/substitution.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "precond/ilu/cost.h"
#include "precond/ilu/ilu_loops.h"

// Rounding to single is lost among the errors of factors that dropped an entry a row, at this tolerance or
// more, unless a pivot as small as that magnifies it.
static const double COARSE_DROP = 1e-4;

static size_t value_bytes(const Substitution *s) {
    return precision_bytes(work_precision(s->precision));
}

// With the zero that packed triangles read after the last row.
static size_t work_bytes(const Substitution *s) {
    return ((size_t)s->n + 1) * value_bytes(s);
}

static Arrangement moved_to_device(Device *device, Arrangement *host, int32_t n) {
    const Arrangement moved = {device_uploaded(device, host->source, n, sizeof *host->source),
                               device_uploaded(device, host->scale, n, sizeof *host->scale)};
    arrangement_free(host);
    return moved;
}

static void free_triangles(Triangles *t) {
    csr_free(&t->lower);
    csr_free(&t->upper);
}

static bool is_coarse(const IluFactors *factors) {
    const Csr *lower = &factors->triangles.lower, *upper = &factors->triangles.upper;
    bool coarse = factors->rules.drop >= COARSE_DROP && factors->triangles.dropped > lower->rows;
    for (int32_t i = 0; coarse && i < lower->rows; i++)
        coarse = magnitude_of(product_of(csr_value(lower, lower->row_start[i + 1] - 1),
                                         csr_value(upper, upper->row_start[i]))) > COARSE_DROP;
    return coarse;
}

// The factors are in the host's memory already, which is this device's.
static void count_as_held(Substitution *s) {
    const Triangles *t = &s->factors->triangles;
    const Panels *p = &s->factors->panels;
    s->bytes_counted = s->packed.bytes +
                       (sizeof(int32_t) + value_bytes(s)) * (size_t)(t->lower.nnz + t->upper.nnz) +
                       (p->lower == p->upper ? 1 : 2) * value_bytes(s) * (size_t)p->values;
    s->device->bytes_held += s->bytes_counted;
    if (s->device->bytes_held > s->device->bytes_peak)
        s->device->bytes_peak = s->device->bytes_held;
}

#ifdef CGSOLVE_CUDA
// The variable is for tests, and for measuring the constants in cost.c.
static bool wants_cusparse(const Device *device, FactorCounts counts) {
    const char *forced = getenv("CGSOLVE_ILU_SUBSTITUTION");
    return forced && *forced ? strcmp(forced, "cusparse") == 0 : cusparse_pays(device, counts);
}

static void consider_cusparse(Substitution *s, Triangles *t, FactorCounts counts, Warnings *warnings,
                              Watch *watch) {
    counts.levels = (double)dependency_levels(t, watch);
    const double on_host = s->seconds, on_gpu = cusparse_apply_seconds(s->device, counts);
    const bool wanted = wants_cusparse(s->device, counts);
    if (wanted && gpu_substitution_available(s->device)) {
        s->cusparse = gpu_substitution_create(s->device, t, s->work, watch);
        s->seconds = on_gpu;
        free_triangles(t);
    } else if (wanted && device_ok(s->device)) {
        add_warning(warnings, "ILU is applied on the host, which is slower: %s", s->device->error.message);
    }
    snprintf(s->description, sizeof s->description,
             "\napplied %s: %s levels; expected %.3g ms on the host, %.3g ms with cuSPARSE",
             s->cusparse ? "by cuSPARSE" : "on the host", grouped((int64_t)counts.levels).text, 1e3 * on_host,
             1e3 * on_gpu);
}
#endif

void substitution_prepare(Substitution *s, const Operator *a, IluFactors *factors,
                          __attribute__((unused)) Warnings *warnings, Watch *watch) {
    Device *device = a->device;
    const int32_t n = a->rows;
    const FactorCounts counts = {n, (double)factors->report.entries, 0, factors->panels.count > 0,
                                 a->precision == PRECISION_COMPLEX};
    *s = (Substitution){.device = device, .factors = factors, .n = n, .precision = a->precision};
    s->rows = moved_to_device(device, &factors->rows, n);
    s->columns = moved_to_device(device, &factors->columns, n);
    s->work = device_zeroed(device, (int64_t)n + 1, value_bytes(s));
    s->seconds = host_apply_seconds(device, counts);
#ifdef CGSOLVE_CUDA
    // Each column of a panel would be a level of its own.
    if (device->is_gpu && !counts.dense_panels && n > 0)
        consider_cusparse(s, &factors->triangles, counts, warnings, watch);
#endif
    if (s->cusparse)
        return;
    if (is_coarse(factors) && ilu_arithmetic(counts.is_complex)->pack(&factors->triangles, &s->packed, watch))
        free_triangles(&factors->triangles);
    if (device->is_gpu)
        s->pinned = device_pinned_alloc(device, work_bytes(s) + sizeof(int));
    else
        count_as_held(s);
}

void substitution_release(Substitution *s) {
    if (!s->device)
        return;
#ifdef CGSOLVE_CUDA
    gpu_substitution_destroy(s->cusparse);
#endif
    free(s->packed.stream);
    device_pinned_free(s->device, s->pinned);
    device_free_each(s->device, s->rows.source, s->rows.scale, s->columns.source, s->columns.scale, s->work);
    s->device->bytes_held -= s->bytes_counted;
    *s = (Substitution){0};
}

static void substitute_in(const Substitution *s, double *x, const int *skip) {
    const IluArithmetic *arithmetic = ilu_arithmetic(s->precision == PRECISION_COMPLEX);
    Watch unwatched = {.error = &s->device->error, .passes = 1};
    if (!device_ok(s->device) || (skip && *skip))
        return;
    if (s->packed.stream)
        arithmetic->substitute_packed(&s->packed, x);
    else
        arithmetic->substitute(&s->factors->triangles, &s->factors->panels, x, &unwatched);
}

static void substitute_through_pinned(const Substitution *s, const int *skip) {
    const size_t bytes = work_bytes(s);
    int *host_skip = skip ? (int *)((char *)s->pinned + bytes) : NULL;
    device_copy(s->device, s->pinned, s->work, bytes);
    if (skip)
        device_copy(s->device, host_skip, skip, sizeof *skip);
    device_wait(s->device);
    substitute_in(s, s->pinned, host_skip);
    device_copy(s->device, s->work, s->pinned, bytes);
}

void substitution_apply(const Substitution *s, const void *r, void *z, const int *skip) {
    IluTransfer transfer = {s->rows.source, s->rows.scale, s->precision, s->work, r, z, skip};
    ilu_gather(s->device, s->n, transfer);
    if (s->pinned)
        substitute_through_pinned(s, skip);
#ifdef CGSOLVE_CUDA
    else if (s->cusparse)
        gpu_substitution_run(s->cusparse);
#endif
    else
        substitute_in(s, s->work, skip);
    transfer.source = s->columns.source;
    transfer.scale = s->columns.scale;
    ilu_scatter(s->device, s->n, transfer);
}
