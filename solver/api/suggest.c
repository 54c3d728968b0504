// cgsolve_matrix_suggest: the automatic choice's rules, on a matrix that has no solver.
#include <inttypes.h>
#include <stdio.h>

#include "solver/api/arguments.h"
#include "solver/api/io.h"
#include "solver/auto/advice.h"
#include "solver/auto/candidates.h"

static cgsolve_suggestion suggestion_for(const CsrPart *a, const CsrFacts *facts,
                                         const cgsolve_device_info *device) {
    cgsolve_options defaults;
    cgsolve_options_init(&defaults);
    const CsrFacts working = facts_for_methods(facts, isolated_rows_spoil_symmetry(facts));
    SolveContext context = {
        .options = &defaults,
        .facts = &working,
        .rows = a->rows,
        .nnz = a->nnz,
        .hardware = typical_hardware(device->device == CGSOLVE_DEVICE_GPU, device->peak_bandwidth, a->nnz)};
    context.hardware.resident &= !facts->is_complex;
    const Suggestion best = suggest_plan(&context);
    cgsolve_suggestion full = {.size = sizeof full,
                               .method = best.plan.method,
                               .precond = best.plan.precond,
                               .symmetric = working.nearly_symmetric,
                               .first_method = first_plan(&context).method};
    snprintf(full.why, sizeof full.why, "%s", best.why);
    return full;
}

cgsolve_status cgsolve_matrix_suggest(const cgsolve_matrix *matrix, const cgsolve_device_info *device,
                                      cgsolve_suggestion *suggestion, cgsolve_error *out) {
    if (!matrix)
        return refuse_null("matrix", out);
    Error error = {0};
    cgsolve_device_info target = CGSOLVE_INIT(cgsolve_device_info);
    const CsrPart *a = &matrix->part;
    if (!suggestion)
        fail(&error, STATUS_BAD_ARGUMENT, "suggestion is NULL");
    else if (a->rows != a->columns || a->rows == 0)
        fail(&error, STATUS_BAD_INPUT,
             "the matrix is %" PRId64 " x %" PRId64 ", but a system needs a square one with rows", a->rows,
             a->columns);
    else if (device &&
             read_sized(&target, sizeof target, device, sizeof target, "cgsolve_device_info", &error))
        check_range(&error, "the device's ", "threads", target.threads, MOST_THREADS);
    CsrFacts facts;
    if (error.status == STATUS_OK && inspect_matrix(matrix, target.threads, &facts, &error)) {
        const cgsolve_suggestion full = suggestion_for(a, &facts, &target);
        write_sized(suggestion, &full, sizeof full);
    }
    ranks_agree(matrix->ranks, &error);
    return report_error(&error, out);
}
