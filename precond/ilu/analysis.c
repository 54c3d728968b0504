#include "precond/ilu/analysis.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/search.h"
#include "precond/ilu/ordering.h"
#include "precond/ilu/scaling.h"
#include "precond/shapes.h"
#include "runtime/memory.h"

// An order is stale once a pivot that was usable has shrunk so far, or entries that were zero have multiplied
// the work so much.
static const double USABLE_PIVOT = 1e-6, STALE_SHRINKAGE = 0.01, STALE_GROWTH = 2;

typedef struct {
    Analysis *analysis;
    const Csr *a;
    Csr *arranged;
    Watch *watch;
    bool one_signed; // the diagonal of a symmetric matrix
    double sign;     // which makes a definite matrix positive
} Analyser;

// As diagonal_is_one_signed() judges. The caller's facts may be those of earlier values.
static FactorKind symmetric_kind(Analyser *job, PreconditionerShape shape) {
    const Csr *a = job->a;
    bool positive = false, negative = false, zero = false;
    watch_begin(job->watch, "reading the diagonal", 1);
    for (int32_t i = 0; watch_matrix(job->watch, a, i); i++) {
        const double diagonal = entry_at(a, i, i);
        positive |= diagonal > 0;
        negative |= diagonal < 0;
        for (int64_t at = a->row_start[i]; diagonal == 0 && at < a->row_start[i + 1]; at++)
            zero |= a->value[at] != 0;
    }
    job->sign = negative && !positive ? -1 : 1;
    job->one_signed = !zero && !(positive && negative);
    return shape == SHAPE_SYMMETRIC ? KIND_SYMMETRIC : job->one_signed ? KIND_DEFINITE : KIND_INDEFINITE;
}

// Starting from a unit diagonal makes the result independent of how a definite matrix was scaled.
static bool scale_symmetrically(Analyser *job) {
    const Csr *a = job->a;
    double *row_scale = job->analysis->rows.scale, *column_scale = job->analysis->columns.scale;
    watch_begin(job->watch, "reading the diagonal", 1);
    for (int32_t i = 0; watch_matrix(job->watch, a, i); i++) {
        const double diagonal = job->one_signed ? entry_at(a, i, i) : 1;
        row_scale[i] = column_scale[i] = isnormal(diagonal) ? 1 / sqrt(fabs(diagonal)) : 1;
    }
    if (!equilibrate_scales(a, row_scale, column_scale, job->watch))
        return false;
    for (int32_t i = 0; i < a->rows; i++)
        row_scale[i] = job->sign * column_scale[i];
    return true;
}

// For L U it goes on from the scales that there are, which hold what the matching found.
static bool scale(Analyser *job) {
    const Analysis *s = job->analysis;
    return s->kind == KIND_LU ? equilibrate_scales(job->a, s->rows.scale, s->columns.scale, job->watch)
                              : scale_symmetrically(job);
}

static bool arrange(Analyser *job) {
    csr_free(job->arranged);
    return rearranged_copy(job->a, &job->analysis->rows, &job->analysis->columns, job->arranged, job->watch);
}

static bool choose_order(Analyser *job, const Adjacency *graph, int32_t *order) {
    Analysis *s = job->analysis;
    s->orderings++;
    int64_t visits = 0;
    const bool ordered = minimum_degree_order(graph, order, &visits, job->watch);
    s->visits += visits;
    return ordered && (s->kind == KIND_LU || s->kind == KIND_DEFINITE ||
                       postpone_small_diagonals(job->arranged, order, job->watch));
}

// Counts the fill of the arranged matrix, in a new order or its own, and arranges it again to suit the tree.
static bool count_fill(Analyser *job, bool reorder) {
    Analysis *s = job->analysis;
    const int32_t n = job->a->rows;
    Error *error = job->watch->error;
    Adjacency graph = {0};
    int32_t *order = host_alloc(error, n, sizeof *order);
    for (int32_t k = 0; order && k < n; k++)
        order[k] = k;
    elimination_tree_free(&s->tree);
    s->whole_pattern = job->arranged->nnz == job->a->nnz;
    const bool ok = order && adjacency_of(job->arranged, &graph, job->watch) &&
                    (!reorder || choose_order(job, &graph, order)) &&
                    elimination_tree_of(&graph, order, &s->tree, job->watch) &&
                    reorder_indices(s->rows.source, order, n, error) &&
                    reorder_indices(s->columns.source, order, n, error);
    adjacency_free(&graph);
    free(order);
    return ok && arrange(job);
}

static double pivot_size(const Csr *arranged, int32_t k) {
    for (int64_t at = arranged->row_start[k]; at < arranged->row_start[k + 1]; at++)
        if (arranged->column[at] == k)
            return fabs(arranged->value[at]);
    return 0;
}

static bool analyse_afresh(Analyser *job) {
    Analysis *s = job->analysis;
    for (int32_t i = 0; i < job->a->rows; i++) {
        s->rows.source[i] = s->columns.source[i] = i;
        s->rows.scale[i] = s->columns.scale[i] = 1;
    }
    if (!scale(job) ||
        (s->kind == KIND_LU &&
         !(match_large_entries(job->a, &s->rows, &s->columns, &s->visits, job->watch) && scale(job))) ||
        !arrange(job) || !count_fill(job, true))
        return false;
    watch_begin(job->watch, "reading the diagonal", 1);
    for (int32_t k = 0; watch_matrix(job->watch, job->arranged, k); k++)
        s->diagonal[s->rows.source[k]] = (float)pivot_size(job->arranged, k);
    s->ordered_work = s->tree.work;
    return watch_ok(job->watch);
}

static bool pivots_hold(Analyser *job) {
    watch_begin(job->watch, "reading the diagonal", 1);
    for (int32_t k = 0; watch_matrix(job->watch, job->arranged, k); k++) {
        const double then = job->analysis->diagonal[job->analysis->rows.source[k]];
        if (then > USABLE_PIVOT && !(pivot_size(job->arranged, k) >= STALE_SHRINKAGE * then))
            return false;
    }
    return watch_ok(job->watch);
}

static bool order_still_suits(Analyser *job) {
    const Analysis *s = job->analysis;
    if (!scale(job) || !arrange(job) || !pivots_hold(job))
        return false;
    return (s->whole_pattern && job->arranged->nnz == job->a->nnz) ||
           (count_fill(job, false) && s->tree.work <= STALE_GROWTH * s->ordered_work);
}

static bool analyse_real(Analysis *analysis, const Csr *a, PreconditionerShape shape, Csr *arranged,
                         Watch *watch) {
    Analyser job = {analysis, a, arranged, watch, false, 1};
    const FactorKind kind = shape == SHAPE_ANY ? KIND_LU : symmetric_kind(&job, shape);
    analysis->visits = 0;
    if (analysis->orderings > 0 && kind == analysis->kind && order_still_suits(&job))
        return true;
    analysis->kind = kind;
    if (!analysis->diagonal) {
        arrangement_alloc(&analysis->rows, a->rows, watch->error);
        arrangement_alloc(&analysis->columns, a->rows, watch->error);
        analysis->diagonal = host_alloc(watch->error, a->rows, sizeof *analysis->diagonal);
    }
    return watch_ok(watch) && analyse_afresh(&job);
}

// Scales and orders rest on magnitudes and on the diagonal's signs, so a real matrix with those stands in.
static bool analyse_complex(Analysis *analysis, const Csr *a, PreconditionerShape shape, Csr *arranged,
                            Watch *watch) {
    Csr sizes = *a;
    sizes.is_complex = false;
    sizes.value = host_alloc(watch->error, a->nnz, sizeof *sizes.value);
    watch_begin(watch, "taking magnitudes", 1);
    for (int32_t i = 0; watch_matrix(watch, a, i); i++)
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            sizes.value[at] = signed_magnitude(csr_value(a, at));
    const bool analysed = watch_ok(watch) && analyse_real(analysis, &sizes, shape, arranged, watch);
    free(sizes.value);
    csr_free(arranged);
    return analysed && rearranged_copy(a, &analysis->rows, &analysis->columns, arranged, watch);
}

bool analyse_matrix(Analysis *analysis, const Csr *a, PreconditionerShape shape, Csr *arranged,
                    Watch *watch) {
    return (a->is_complex ? analyse_complex : analyse_real)(analysis, a, shape, arranged, watch);
}

void analysis_free(Analysis *analysis) {
    arrangement_free(&analysis->rows);
    arrangement_free(&analysis->columns);
    elimination_tree_free(&analysis->tree);
    free(analysis->diagonal);
}
