// The incomplete factorisation as a preconditioner: made on the host, applied on the device.
//
// The factors stay in double for vectors in single too. Substitution waits on its chain of rows rather than
// on memory, and the factors of a hard matrix need the range.
#include <stdio.h>

#include "precond/ilu/factors.h"
#include "precond/ilu/ilu_loops.h"
#include "precond/ilu/triangular.h"
#include "runtime/memory.h"

typedef struct {
    Preconditioner base;
    Precision precision;
    int32_t n;
    Arrangement rows, columns; // on the device
    double *work;
    Triangles triangles; // on the CPU
    GpuSubstitution *gpu;
} Ilu;

static void substitute(Ilu *ilu, const int *skip) {
#ifdef CGSOLVE_CUDA
    if (ilu->gpu) {
        gpu_substitution_run(ilu->gpu);
        return;
    }
#endif
    if (device_ok(ilu->base.device) && !(skip && *skip))
        substitute_on_host(&ilu->triangles, ilu->work);
}

static void ilu_apply(Preconditioner *m, const void *r, void *z, const int *skip) {
    Ilu *ilu = (Ilu *)m;
    IluTransfer transfer = {ilu->rows.source, ilu->rows.scale, ilu->precision, ilu->work, r, z, skip};
    ilu_gather(m->device, ilu->n, transfer);
    substitute(ilu, skip);
    transfer.source = ilu->columns.source;
    transfer.scale = ilu->columns.scale;
    ilu_scatter(m->device, ilu->n, transfer);
}

static void ilu_destroy(Preconditioner *m) {
    Ilu *ilu = (Ilu *)m;
#ifdef CGSOLVE_CUDA
    gpu_substitution_destroy(ilu->gpu);
#endif
    csr_device_free(m->device, &ilu->triangles.lower);
    csr_device_free(m->device, &ilu->triangles.upper);
    device_free_each(m->device, ilu->rows.source, ilu->rows.scale, ilu->columns.source, ilu->columns.scale,
                     ilu->work);
}

static Arrangement uploaded_arrangement(Device *device, Arrangement host, int32_t n) {
    return (Arrangement){device_uploaded(device, host.source, n, sizeof *host.source),
                         device_uploaded(device, host.scale, n, sizeof *host.scale)};
}

static void upload_factors(Ilu *ilu, const IluFactors *factors) {
    Device *device = ilu->base.device;
    ilu->rows = uploaded_arrangement(device, factors->rows, ilu->n);
    ilu->columns = uploaded_arrangement(device, factors->columns, ilu->n);
    ilu->work = device_zeroed(device, ilu->n, sizeof *ilu->work);
#ifdef CGSOLVE_CUDA
    if (device->is_gpu && ilu->n > 0) {
        ilu->gpu = gpu_substitution_create(device, &factors->triangles, ilu->work);
        return;
    }
#endif
    if (!device->is_gpu && csr_upload(device, &factors->triangles.lower, &ilu->triangles.lower))
        csr_upload(device, &factors->triangles.upper, &ilu->triangles.upper);
}

static void describe(Ilu *ilu, const PreconditionerSetup *setup, const IluFactors *factors) {
    const Triangles *t = &factors->triangles;
    const int64_t entries = t->lower.nnz + t->upper.nnz - ilu->n;
    snprintf(ilu->base.description, sizeof ilu->base.description,
             "incomplete %s: %s entries, %.2f times the matrix's; drop tolerance %.1e\n"
             "diagonal shift %.1e, %s columns exchanged, %s pivots replaced",
             setup->shape == SHAPE_ANY ? "LU" : "LDL^T", grouped(entries).text,
             (double)entries / (double)max64(setup->a->nnz, 1), factors->rules.drop, factors->rules.shift,
             grouped(t->exchanges).text, grouped(t->repaired_pivots).text);
    // Each of the two halves moves a row's offset, source and scale, a vector entry, and `work` three times.
    const double row_bytes = 4 + 4 + 8 + (double)precision_bytes(ilu->precision) + 3 * 8;
    ilu->base.bytes_moved = 12 * (double)(entries + ilu->n) + 2 * row_bytes * ilu->n;
}

static bool download_matrix(const PreconditionerSetup *setup, Csr *host) {
    Csr exported = {0};
    const bool ok =
        preconditioner_matrix(setup, &exported) && csr_download(setup->a->device, &exported, host);
    csr_device_free(setup->a->device, &exported);
    return ok;
}

Preconditioner *ilu_create(const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    Ilu *ilu = host_zeroed(&device->error, 1, sizeof *ilu);
    if (!ilu)
        return NULL;
    ilu->base = (Preconditioner){.device = device, .apply = ilu_apply, .destroy = ilu_destroy};
    ilu->precision = setup->a->precision;
    ilu->n = setup->a->rows;
    Csr a = {0};
    IluFactors factors = {0};
    const bool factorised = download_matrix(setup, &a) && ilu_factorise(&a, setup, &factors, &device->error);
    csr_free(&a);
    if (factorised) {
        upload_factors(ilu, &factors);
        describe(ilu, setup, &factors);
    }
    ilu_factors_free(&factors);
    return &ilu->base;
}
