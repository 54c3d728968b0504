// What can be told of a matrix that has no solver: its facts, and what the automatic choice makes of them.
#include <inttypes.h>
#include <stdio.h>

#include "matrices/statistics.h"
#include "runtime/ranks/collectives.h"
#include "solver/api/arguments.h"
#include "solver/api/contents.h"
#include "solver/api/import.h"
#include "solver/auto/advice.h"
#include "solver/auto/candidates.h"

static cgsolve_matrix_info summarise(const cgsolve_matrix *matrix, const CsrFacts *facts, int threads,
                                     Error *error) {
    enum { SOLVE_VECTORS = 9 };
    const CsrPart *a = &matrix->part;
    const bool is_complex = a->own.is_complex;
    CsrStatistics figures =
        csr_statistics(a, facts, threads_on(matrix->ranks, threads), matrix->ranks, error);
    return (cgsolve_matrix_info){
        .size = sizeof(cgsolve_matrix_info),
        .symmetric = facts->symmetric && (!is_complex || facts->unconjugated),
        .one_triangle = a->rows == a->columns && (figures.reach_below > 0) != (figures.reach_above > 0),
        .positive_diagonals = facts->positive_diagonals,
        .negative_diagonals = facts->negative_diagonals,
        .zero_diagonals = facts->zero_diagonals,
        .dominant_rows = facts->dominant_rows,
        .empty_rows = facts->empty_rows,
        .shortest_row = figures.shortest_row,
        .median_row = figures.median_row,
        .longest_row = facts->longest_row,
        .bandwidth = max64(figures.reach_below, figures.reach_above),
        .frobenius_norm = figures.frobenius_norm,
        .largest_magnitude = facts->largest_magnitude,
        .solve_bytes =
            a->nnz * (int64_t)(sizeof *a->own.column + value_bytes(is_complex)) +
            a->rows * (int64_t)(sizeof *a->own.row_start + SOLVE_VECTORS * value_bytes(is_complex)),
        .is_complex = is_complex,
        .hermitian = facts->symmetric && !facts->unconjugated,
    };
}

// The rows are numbered as a solver would number them, which takes a copy.
static void inspect_on_ranks(Device *device, const cgsolve_matrix *matrix, CsrFacts *facts) {
    if (matrix->part.rows != matrix->part.columns) {
        fail(&device->error, STATUS_BAD_INPUT, "ranks can inspect only a square matrix");
        return;
    }
    cgsolve_sparse view = CGSOLVE_INIT(cgsolve_sparse);
    cgsolve_matrix_view(matrix, &view);
    device_join(device, matrix->ranks, TRANSPORT_MPI);
    Csr a = {0};
    Import *import = import_create(device, &view, &a);
    Halo *halo = import ? import_take_halo(import) : NULL;
    import_destroy(import);
    if (halo)
        csr_inspect_rows(device, &a, halo, facts, NULL);
    halo_destroy(halo);
    csr_device_free(device, &a);
}

// The whole matrix's. Collective, where it has ranks.
static bool inspect_matrix(const cgsolve_matrix *matrix, int threads, CsrFacts *facts, Error *error) {
    Device *device = device_open_cpu(threads_on(matrix->ranks, threads), error);
    if (!device)
        return false;
    *facts = (CsrFacts){0};
    if (matrix->ranks)
        inspect_on_ranks(device, matrix, facts);
    else
        csr_inspect(device, &matrix->part.own, facts);
    *error = device->error;
    device_close(device);
    return error->status == STATUS_OK;
}

cgsolve_status cgsolve_matrix_inspect(const cgsolve_matrix *matrix, int threads, cgsolve_matrix_info *info,
                                      cgsolve_error *out) {
    Error error = {0};
    CsrFacts facts;
    if (!matrix)
        return refuse_null("matrix", out);
    if (check_given(&error, info, "info") && check_threads(&error, threads) &&
        inspect_matrix(matrix, threads, &facts, &error)) {
        cgsolve_matrix_info full = summarise(matrix, &facts, threads, &error);
        write_sized(info, &full, sizeof full);
    }
    return report_agreed(matrix->ranks, &error, out);
}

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
    return report_agreed(matrix->ranks, &error, out);
}
