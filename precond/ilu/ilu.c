// A factorisation as a preconditioner: made on the host, and applied to the device's vectors.
//
// Substitution is in double for vectors in single too: a hard matrix needs the range.
#include <stdio.h>

#include "precond/ilu/cost.h"
#include "precond/ilu/substitution.h"
#include "runtime/memory.h"

typedef struct {
    Preconditioner base;
    Analysis analysis;
    IluFactors factors;
    Substitution substitution;
} Ilu;

static void ilu_apply(Preconditioner *m, const void *r, void *z, const int *skip) {
    const Ilu *ilu = (Ilu *)m;
    if (device_ok(m->device))
        substitution_apply(&ilu->substitution, r, z, skip);
}

static void drop_factors(Ilu *ilu) {
    substitution_release(&ilu->substitution);
    ilu_factors_free(&ilu->factors);
}

static void ilu_destroy(Preconditioner *m) {
    drop_factors((Ilu *)m);
    analysis_free(&((Ilu *)m)->analysis);
}

static const char *form_name(const Ilu *ilu) {
    const bool conjugated =
        ilu->substitution.precision == PRECISION_COMPLEX && kind_is_hermitian(ilu->analysis.kind);
    return ilu->analysis.kind == KIND_LU ? "LU" : conjugated ? "LDL^H" : "LDL^T";
}

static void describe(Ilu *ilu, const PreconditionerSetup *setup) {
    const IluFactors *f = &ilu->factors;
    const double entries = (double)f->report.entries;
    char making[256];
    if (f->panels.count > 0)
        snprintf(making, sizeof making, "%s dense panels\n%s pivots replaced", grouped(f->panels.count).text,
                 grouped(f->panels.repaired_pivots).text);
    else
        snprintf(making, sizeof making,
                 "drop tolerance %.1e\ndiagonal shift %.1e, %s columns exchanged, %s pivots replaced",
                 f->rules.drop, f->rules.shift, grouped(f->triangles.exchanges).text,
                 grouped(f->triangles.repaired_pivots).text);
    snprintf(ilu->base.description, sizeof ilu->base.description,
             "%s %s: %s entries, %.2f times the matrix's; %s%s",
             f->panels.count > 0 ? "complete" : "incomplete", form_name(ilu), grouped(f->report.entries).text,
             entries / (double)max64(setup->a->nnz, 1), making, ilu->substitution.description);
    // Each of the two halves moves a row's offset, source and scale, a vector entry, and `work` three times.
    const double value = 8 * precision_parts(setup->a->precision);
    const double row_bytes = 4 + 4 + 8 + (double)precision_bytes(setup->a->precision) + 3 * value;
    const double entry_bytes =
        f->panels.count > 0 ? value : 4 + (ilu->substitution.packed.stream ? value / 2 : value);
    ilu->base.bytes_moved = entry_bytes * (entries + setup->a->rows) + 2 * row_bytes * setup->a->rows;
}

// The operator's present values, scaled and ordered on the host.
static bool fetch_arranged(Ilu *ilu, const PreconditionerSetup *setup, Csr *arranged, Watch *watch) {
    Device *device = ilu->base.device;
    Csr exported = {0}, downloaded = {0};
    watch_begin(watch, "copying the matrix", 1);
    if (preconditioner_matrix(setup, &exported) && device->is_gpu) {
        watch_goes_on(watch, VISITS_BETWEEN_REPORTS, 1, 2);
        csr_download(device, &exported, &downloaded);
        csr_device_free(device, &exported);
    }
    if (device_ok(device))
        analyse_matrix(&ilu->analysis, device->is_gpu ? &downloaded : &exported, setup->shape, arranged,
                       watch);
    csr_device_free(device, &exported);
    csr_free(&downloaded);
    return device_ok(device);
}

static void build(Ilu *ilu, const PreconditionerSetup *setup, const IluFactors *rival) {
    Watch watch = {.error = &ilu->base.device->error, .progress = setup->progress};
    Csr arranged = {0};
    IluFactors made = {0};
    const bool replaces = fetch_arranged(ilu, setup, &arranged, &watch) &&
                          ilu_factorise(&arranged, &ilu->analysis, setup, rival, &made, &watch);
    csr_free(&arranged);
    FactorisationReport *report = &ilu->base.factorisation;
    *report = made.report;
    if (replaces) {
        drop_factors(ilu);
        ilu->factors = made;
        substitution_prepare(&ilu->substitution, setup->a, &ilu->factors, setup->warnings, &watch);
        describe(ilu, setup);
    } else {
        ilu->factors.panels_tried = made.panels_tried;
        ilu_factors_free(&made);
    }
    report->effort = ilu->factors.report.effort;
    report->entries = ilu->factors.report.entries;
    report->orderings = ilu->analysis.orderings;
    report->cost.apply_seconds = ilu->substitution.seconds;
    report->cost.setup_seconds +=
        analysis_seconds((double)(setup->a->nnz + setup->a->rows), (double)ilu->analysis.visits);
}

static void ilu_update(Preconditioner *m, const PreconditionerSetup *setup) {
    drop_factors((Ilu *)m);
    build((Ilu *)m, setup, NULL);
}

static void ilu_refine(Preconditioner *m, const PreconditionerSetup *setup) {
    if (!m->factorisation.complete)
        build((Ilu *)m, setup, m->factorisation.entries ? &((Ilu *)m)->factors : NULL);
}

Preconditioner *ilu_create(const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    Ilu *ilu = host_zeroed(&device->error, 1, sizeof *ilu);
    if (!ilu)
        return NULL;
    ilu->base = (Preconditioner){.device = device,
                                 .apply = ilu_apply,
                                 .update = ilu_update,
                                 .refine = ilu_refine,
                                 .destroy = ilu_destroy};
    build(ilu, setup, NULL);
    return &ilu->base;
}
