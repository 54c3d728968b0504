#include "precond/ilu/factors.h"

#include <math.h>
#include <string.h>

#include "precond/ilu/arithmetic/arithmetic.h"
#include "precond/ilu/cost.h"
#include "precond/ilu/workspace.h"

// The caps are so much for each entry of A, plus an allowance that leaves small matrices unhindered.
typedef struct {
    double drop;
    double fill, fill_allowance;
    double work, work_allowance;
} Effort;

static const Effort EFFORTS[] = {
    {3e-3, 5, 2e5, 200, 1e8},
    {1e-4, 12, 2e6, 1000, 1e9},
    {1e-7, 30, 1e7, 2500, 4e9},
    {1e-14, 100, 5e7, 10000, 2e10},
};

enum { TOP_EFFORT = sizeof EFFORTS / sizeof *EFFORTS - 1 };

// What a try may take when the budget is spent: enough for factors about as sparse as the matrix.
static const double LEAST_WORK = 100, LEAST_WORK_ALLOWANCE = 1e6;

// Some milliseconds, which a small matrix may take to be sure of its answer.
static const double NEGLIGIBLE_WORK = 5e6;

// The host holds an entry up to three times over while it sorts, and so may cuSPARSE. Half is left to others.
enum { ROOM_PER_ENTRY = 6, ROOM_PER_PANEL_ENTRY = 3 };

typedef struct {
    const Csr *a;
    const Analysis *analysis;
    const PreconditionerSetup *setup;
    const IluFactors *rival;
    IluFactors *factors;
    Watch *watch;
    FactorKind kind;
    int32_t *column_order;
    double *probe; // in the matrix's precision
    const IluArithmetic *arithmetic;
} Job;

static double memory_bytes(const Device *device) {
    const double host = (double)host_memory_limit();
    return fmin(host, device->is_gpu ? (double)device->gpu.memory_bytes : INFINITY);
}

static EliminationRules first_rules(const Csr *a, const PreconditionerSetup *setup) {
    const Effort *effort = &EFFORTS[setup->effort];
    const double size = (double)a->nnz + a->rows;
    const double entry_bytes = (double)(sizeof(int32_t) + precision_bytes(csr_precision(a)));
    const double fitting = fmin(memory_bytes(setup->a->device) / (ROOM_PER_ENTRY * entry_bytes), INT32_MAX);
    const double entries = fmin(effort->fill * size + effort->fill_allowance, fitting);
    return (EliminationRules){.drop = effort->drop,
                              .negligible = setup->a->precision == PRECISION_SINGLE ? 1e-7 : 1e-13,
                              .most_entries = max64((int64_t)entries, 2 * (int64_t)a->rows),
                              .most_work = (int64_t)(effort->work * size + effort->work_allowance)};
}

static void spend(Job *job, double work) {
    job->factors->report.work_spent += (int64_t)work;
    job->factors->report.cost.setup_seconds += factorisation_work_seconds(work);
    if (job->setup->budget)
        *job->setup->budget = max64(*job->setup->budget - (int64_t)work, 0);
}

static int64_t least_work(const Csr *a) {
    return (int64_t)(LEAST_WORK * (double)(a->nnz + a->rows) + LEAST_WORK_ALLOWANCE);
}

// A try may take half of what is left, so that one that drops more can follow it.
static bool budget_is_spent(const Job *job) {
    return job->setup->budget && *job->setup->budget / 2 < least_work(job->a);
}

// Entry j of an x without structure.
static double probe_entry(int32_t j) {
    return (uint32_t)j * 2654435761U * 0x1p-31 - 1;
}

// Leaves M^-1 A x in the probe. Returns whether that is of modest size: factors with modest entries can still
// have inverses that grow exponentially along the rows.
static bool solves_are_stable(Job *job) {
    const Csr *a = job->a;
    watch_begin(job->watch, "checking the factors", 4);
    for (int32_t i = 0; watch_matrix(job->watch, a, i); i++) {
        Complex sum = 0;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            sum += csr_value(a, at) * probe_entry(a->column[at]);
        store_scalar(job->probe, csr_precision(a), i, sum);
    }
    job->arithmetic->substitute(&job->factors->triangles, &job->factors->panels, job->probe, job->watch);
    for (int32_t i = 0; i < a->rows; i++)
        if (!(magnitude_of(load_scalar(job->probe, csr_precision(a), i)) < 1e8))
            return false;
    return true;
}

// The largest entry of A x - A M^-1 A x, each relative to its row of A.
static double defect(Job *job) {
    const Csr *a = job->a;
    if (!solves_are_stable(job))
        return INFINITY;
    double worst = 0;
    for (int32_t i = 0; watch_matrix(job->watch, a, i); i++) {
        Complex miss = 0;
        double size = DBL_MIN;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            const int32_t j = a->column[at];
            miss +=
                product_of(csr_value(a, at), probe_entry(j) - load_scalar(job->probe, csr_precision(a), j));
            size += magnitude_of(csr_value(a, at));
        }
        worst = fmax(worst, magnitude_of(miss) / size);
    }
    return worst;
}

// Counts the complete factorisation, and returns its work.
static double count_complete(Job *job) {
    const EliminationTree *tree = &job->analysis->tree;
    const int triangles = job->kind == KIND_LU ? 2 : 1;
    FactorisationReport *report = &job->factors->report;
    report->complete_entries = 2 * (double)tree->entries - tree->n;
    report->complete_multiplications = triangles * tree->work;
    const double work = complete_work(report->complete_multiplications, triangles * (double)tree->entries,
                                      job->a->is_complex);
    const FactorCounts counts = {tree->n, report->complete_entries, 0, true, job->a->is_complex};
    report->complete_cost = (FactorisationCost){factorisation_work_seconds(work),
                                                host_apply_seconds(job->setup->a->device, counts)};
    return work;
}

// Effort 0 gives way to it where it would take as long with its iterations, and the higher ones wherever the
// budget allows. An explicit effort is taken at its word.
static bool complete_is_cheap(const Job *job, double work) {
    const PreconditionerSetup *setup = job->setup;
    const double stored = (job->kind == KIND_LU ? 2 : 1) * (double)job->analysis->tree.entries;
    if (stored * ROOM_PER_PANEL_ENTRY * (double)precision_bytes(csr_precision(job->a)) >
        memory_bytes(setup->a->device))
        return false;
    const double real_products = job->a->is_complex ? 4 : 1; // in each one that an effort's cap counts
    if (!setup->budget)
        return setup->effort == TOP_EFFORT && work <= real_products * (double)job->factors->rules.most_work;
    const double least_effort =
        least_effort_work(setup->a->device, job->a->rows, job->a->nnz, job->a->is_complex);
    return work <= (double)*setup->budget && (setup->effort > 0 || work <= least_effort + NEGLIGIBLE_WORK);
}

// Without exchanges it may be inexact. It stands for the highest effort whose tolerance it meets.
static bool factorise_completely(Job *job, double work) {
    IluFactors *f = job->factors;
    f->panels_tried = true;
    spend(job, work);
    if (!job->arithmetic->panels_factorise(&f->panels, job->a, &job->analysis->tree, job->kind,
                                           f->rules.negligible, job->watch))
        return false;
    const double found = defect(job), rounding = 1e3 * f->rules.negligible;
    int effort = TOP_EFFORT;
    while (effort >= 0 && !(found <= fmax(EFFORTS[effort].drop, rounding)))
        effort--;
    if (effort < job->setup->effort) {
        panels_free(&f->panels);
        return false;
    }
    const Precision precision = csr_precision(job->a);
    for (int32_t i = 0; f->panels.hermitian && i < job->a->rows; i++)
        store_scalar(f->panels.pivot, precision, i, magnitude_of(load_scalar(f->panels.pivot, precision, i)));
    f->rules.drop = EFFORTS[effort].drop;
    f->report.effort = effort;
    f->report.complete = effort == TOP_EFFORT;
    f->report.entries = (int64_t)f->report.complete_entries;
    return true;
}

static void triangles_free(Triangles *t) {
    csr_free(&t->lower);
    csr_free(&t->upper);
    *t = (Triangles){0};
}

static Elimination try_rules(Job *job) {
    IluFactors *f = job->factors;
    Triangles *t = &f->triangles;
    f->rules.most_cost = job->setup->budget ? max64(*job->setup->budget / 2, least_work(job->a)) : INT64_MAX;
    triangles_free(t);
    const Elimination outcome =
        job->kind == KIND_LU
            ? job->arithmetic->incomplete_lu(job->a, &f->rules, t, job->column_order, job->watch)
            : job->arithmetic->incomplete_ldl(job->a, &f->rules, job->kind, t, job->watch);
    spend(job, (double)t->cost);
    return outcome == ELIMINATED && !solves_are_stable(job) ? UNSTABLE : outcome;
}

static void shift_further(Job *job) {
    EliminationRules *rules = &job->factors->rules;
    const double rounding = 100 * rules->negligible, explained = 16 * fmax(rules->drop, rounding);
    if (rules->shift == 0) {
        rules->shift = fmax(rules->drop / 16, rounding);
    } else if (rules->shift < explained) {
        rules->shift *= 4;
    } else if (job->kind == KIND_DEFINITE && job->setup->shape == SHAPE_POSITIVE && rules->drop < 1e-3) {
        job->kind = KIND_INDEFINITE; // dropping can't account for the negative pivots
        rules->shift = 0;
    } else {
        rules->shift *= rules->shift < 1e-3 ? 32 : 4;
    }
}

// Dropping more everywhere serves better than cutting the last rows short. Fill that survives a coarse
// tolerance comes from growing entries, which a shift damps.
static void thin_out(Job *job) {
    EliminationRules *rules = &job->factors->rules;
    if (rules->drop > 0.01 && rules->shift < 16 * rules->drop && job->kind != KIND_DEFINITE)
        rules->shift = fmax(4 * rules->shift, 4 * rules->drop);
    else
        rules->drop = fmax(4 * rules->drop, pow(rules->drop, 2.0 / 3) / 3);
}

// With nothing left to search with, only cheap factors are tried, and a shift starts where it is likely to
// work.
static void settle_for_less(EliminationRules *rules) {
    rules->drop = fmax(rules->drop, EFFORTS[0].drop);
    rules->shift = rules->shift > 0 ? fmax(rules->shift, rules->drop) : 0;
}

static bool rival_is_as_good(const Job *job) {
    const EliminationRules *rules = &job->factors->rules;
    return job->rival && (budget_is_spent(job) || (2 * rules->drop > job->rival->rules.drop &&
                                                   2 * rules->shift >= job->rival->rules.shift));
}

// The sign of the losses, where the diagonal's imaginary parts mostly have one. A shift that adds to them
// damps a wave problem's resonances, where a real one would only move them.
static int damping_sign(const Job *job) {
    const Csr *a = job->a;
    double sum = 0, size = 0;
    watch_begin(job->watch, "reading the diagonal", 1);
    for (int32_t i = 0; watch_matrix(job->watch, a, i); i++) {
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            const double loss = a->column[at] == i ? imaginary_part(csr_value(a, at)) : 0;
            sum += loss;
            size += fabs(loss);
        }
    }
    return (sum > size / 2) - (sum < -size / 2);
}

// A large enough tolerance leaves a diagonal, and a large enough shift a dominant one.
static bool factorise_incompletely(Job *job) {
    enum { MOST_TRIES = 64 };
    IluFactors *f = job->factors;
    f->rules.tree = &job->analysis->tree;
    f->rules.damping = job->a->is_complex && !kind_is_hermitian(job->kind) ? damping_sign(job) : 0;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (rival_is_as_good(job))
            return false;
        if (budget_is_spent(job))
            settle_for_less(&f->rules);
        const Elimination outcome = try_rules(job);
        if (!watch_ok(job->watch))
            return false;
        if (outcome == ELIMINATED) {
            f->report.complete = f->rules.drop == EFFORTS[TOP_EFFORT].drop && f->rules.shift == 0;
            f->report.entries = f->triangles.lower.nnz + f->triangles.upper.nnz - job->a->rows;
            return true;
        }
        if (outcome == TOO_MUCH_FILL)
            thin_out(job);
        else
            shift_further(job);
    }
    return fail(job->watch->error, STATUS_BAD_INPUT,
                "the incomplete factorisation overflows however it is shifted: rescale the matrix");
}

static bool factorise(Job *job) {
    const double work = count_complete(job);
    if (!job->factors->panels_tried && complete_is_cheap(job, work) && factorise_completely(job, work))
        return true;
    return watch_ok(job->watch) && factorise_incompletely(job);
}

// The analysis's, with the exchanges, and for MINRES without the sign of a negative matrix.
static bool copy_arrangements(const Job *job) {
    const Analysis *analysis = job->analysis;
    IluFactors *f = job->factors;
    const int32_t n = job->a->rows;
    if (!arrangement_alloc(&f->rows, n, job->watch->error) ||
        !arrangement_alloc(&f->columns, n, job->watch->error))
        return false;
    const double *row_scale =
        (job->setup->shape == SHAPE_POSITIVE ? analysis->columns : analysis->rows).scale;
    memcpy(f->rows.source, analysis->rows.source, (size_t)n * sizeof(int32_t));
    memcpy(f->rows.scale, row_scale, (size_t)n * sizeof(double));
    memcpy(f->columns.scale, analysis->columns.scale, (size_t)n * sizeof(double));
    for (int32_t k = 0; k < n; k++)
        f->columns.source[k] = analysis->columns.source[f->triangles.exchanges ? job->column_order[k] : k];
    return true;
}

bool ilu_factorise(const Csr *arranged, const Analysis *analysis, const PreconditionerSetup *setup,
                   const IluFactors *rival, IluFactors *factors, Watch *watch) {
    HostWorkspace space = {.error = watch->error};
    Job job = {arranged, analysis,       setup, rival, factors,
               watch,    analysis->kind, NULL,  NULL,  ilu_arithmetic(arranged->is_complex)};
    if (setup->effort == COUNT_FILL_ONLY) {
        count_complete(&job);
        return false;
    }
    job.column_order = workspace_array(&space, arranged->rows, sizeof(int32_t));
    job.probe = workspace_array(&space, arranged->rows, precision_bytes(csr_precision(arranged)));
    factors->rules = first_rules(arranged, setup);
    factors->panels_tried = rival && rival->panels_tried;
    FactorisationReport *report = &factors->report;
    report->effort = setup->effort;
    const bool made = workspace_ok(&space) && factorise(&job) && copy_arrangements(&job);
    report->improvable = made && report->effort < TOP_EFFORT && !budget_is_spent(&job);
    return workspace_release(&space) && made;
}

void ilu_factors_free(IluFactors *factors) {
    arrangement_free(&factors->rows);
    arrangement_free(&factors->columns);
    triangles_free(&factors->triangles);
    panels_free(&factors->panels);
}
