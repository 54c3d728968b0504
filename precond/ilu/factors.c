#include "precond/ilu/factors.h"

#include <math.h>
#include <string.h>

#include "precond/ilu/ordering.h"
#include "precond/ilu/scaling.h"
#include "precond/ilu/triangular.h"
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

// The host holds an entry up to three times over while it sorts, and so may cuSPARSE. Half is left to others.
enum { BYTES_PER_ENTRY = 72 };

typedef enum { KIND_LU, KIND_DEFINITE, KIND_INDEFINITE } Kind;

typedef struct {
    const Csr *a;
    const PreconditionerSetup *setup;
    IluFactors *factors;
    Watch *watch;
    Kind kind;
    Csr arranged;
    int32_t *order;
    double *probe;
} Job;

static double memory_bytes(const Device *device) {
    const double host = (double)host_memory_limit();
    return fmin(host, device->is_gpu ? (double)device->gpu.memory_bytes : INFINITY);
}

static EliminationRules first_rules(const Csr *a, const PreconditionerSetup *setup) {
    const Effort *effort = &EFFORTS[setup->effort];
    const double size = (double)a->nnz + a->rows;
    const double fitting = fmin(memory_bytes(setup->a->device) / BYTES_PER_ENTRY, INT32_MAX);
    const double entries = fmin(effort->fill * size + effort->fill_allowance, fitting);
    return (EliminationRules){.drop = effort->drop,
                              .negligible = setup->a->precision == PRECISION_SINGLE ? 1e-7 : 1e-13,
                              .most_entries = max64((int64_t)entries, 2 * (int64_t)a->rows),
                              .most_work = (int64_t)(effort->work * size + effort->work_allowance)};
}

static bool arrangement_alloc(Arrangement *arrangement, int32_t n, Error *error) {
    arrangement->source = host_alloc(error, n, sizeof *arrangement->source);
    arrangement->scale = host_alloc(error, n, sizeof *arrangement->scale);
    if (!arrangement->source || !arrangement->scale)
        return false;
    for (int32_t i = 0; i < n; i++) {
        arrangement->source[i] = i;
        arrangement->scale[i] = 1;
    }
    return true;
}

static bool is_negative(const CsrFacts *facts) {
    return facts->negative_diagonals > 0 && facts->positive_diagonals == 0;
}

// Starting from a unit diagonal makes the result independent of how a definite matrix was scaled.
static void scale_to_unit_diagonal(const Csr *a, IluFactors *f) {
    for (int32_t i = 0; i < a->rows; i++)
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            if (a->column[at] == i && isnormal(a->value[at]))
                f->rows.scale[i] = f->columns.scale[i] = 1 / sqrt(fabs(a->value[at]));
}

static bool choose_scales(Job *job) {
    IluFactors *f = job->factors;
    if (job->kind == KIND_DEFINITE)
        scale_to_unit_diagonal(job->a, f);
    if (!equilibrate_scales(job->a, f->rows.scale, f->columns.scale, job->watch))
        return false;
    if (job->kind == KIND_LU)
        return match_large_entries(job->a, &f->rows, &f->columns, job->watch) &&
               equilibrate_scales(job->a, f->rows.scale, f->columns.scale, job->watch);
    const double sign = is_negative(job->setup->facts) ? -1 : 1;
    for (int32_t i = 0; i < job->a->rows; i++)
        f->rows.scale[i] = sign * f->columns.scale[i];
    return true;
}

static bool arrange(Job *job) {
    csr_free(&job->arranged);
    return rearranged_copy(job->a, &job->factors->rows, &job->factors->columns, &job->arranged, job->watch);
}

static bool choose_order(Job *job) {
    IluFactors *f = job->factors;
    Adjacency graph = {0};
    int64_t visits;
    const bool ordered = arrange(job) && adjacency_of(&job->arranged, &graph, job->watch) &&
                         minimum_degree_order(&graph, job->order, &visits, job->watch);
    adjacency_free(&graph);
    return ordered &&
           (job->kind == KIND_LU || postpone_small_diagonals(&job->arranged, job->order, job->watch)) &&
           reorder_indices(f->rows.source, job->order, job->a->rows, job->watch->error) &&
           reorder_indices(f->columns.source, job->order, job->a->rows, job->watch->error) && arrange(job);
}

// Factors with modest entries can still have inverses that grow exponentially along the rows. Good ones give
// back about x from A x, here for an x without structure.
static bool solves_are_stable(Job *job) {
    const Csr *a = &job->arranged;
    for (int32_t i = 0; i < a->rows; i++) {
        job->probe[i] = 0;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            job->probe[i] += a->value[at] * ((uint32_t)a->column[at] * 2654435761U * 0x1p-31 - 1);
    }
    substitute_on_host(&job->factors->triangles, job->probe);
    for (int32_t i = 0; i < a->rows; i++)
        if (!(fabs(job->probe[i]) < 1e8))
            return false;
    return true;
}

static void triangles_free(Triangles *t) {
    csr_free(&t->lower);
    csr_free(&t->upper);
    *t = (Triangles){0};
}

static Elimination try_rules(Job *job) {
    IluFactors *f = job->factors;
    triangles_free(&f->triangles);
    const Elimination outcome =
        job->kind == KIND_LU ? incomplete_lu(&job->arranged, &f->rules, &f->triangles, job->order, job->watch)
                             : incomplete_ldl(&job->arranged, &f->rules, job->kind == KIND_DEFINITE,
                                              &f->triangles, job->watch);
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

// A large enough tolerance leaves a diagonal, and a large enough shift a dominant one.
static bool factorise(Job *job) {
    enum { MOST_TRIES = 64 };
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const Elimination outcome = try_rules(job);
        if (outcome == ELIMINATED || outcome == FAILED)
            return outcome == ELIMINATED;
        if (outcome == TOO_MUCH_FILL)
            thin_out(job);
        else
            shift_further(job);
    }
    return fail(job->watch->error, STATUS_BAD_INPUT,
                "the incomplete factorisation overflows however it is shifted: rescale the matrix");
}

static Kind kind_for(const PreconditionerSetup *setup) {
    if (setup->shape == SHAPE_ANY)
        return KIND_LU;
    const CsrFacts *facts = setup->facts;
    return diagonal_is_one_signed(facts) ? KIND_DEFINITE : KIND_INDEFINITE;
}

bool ilu_factorise(const Csr *a, const PreconditionerSetup *setup, IluFactors *factors, Error *error) {
    HostWorkspace space = {.error = error};
    Watch watch = {.error = error, .progress = setup->progress};
    Job job = {.a = a, .setup = setup, .factors = factors, .watch = &watch, .kind = kind_for(setup)};
    job.order = workspace_array(&space, a->rows, sizeof(int32_t));
    job.probe = workspace_array(&space, a->rows, sizeof(double));
    factors->rules = first_rules(a, setup);
    if (workspace_ok(&space) && arrangement_alloc(&factors->rows, a->rows, error) &&
        arrangement_alloc(&factors->columns, a->rows, error) && choose_scales(&job) && choose_order(&job) &&
        factorise(&job)) {
        if (job.kind == KIND_LU)
            reorder_indices(factors->columns.source, job.order, a->rows, error);
        if (setup->shape == SHAPE_POSITIVE)
            memcpy(factors->rows.scale, factors->columns.scale, (size_t)a->rows * sizeof(double));
    }
    csr_free(&job.arranged);
    return workspace_release(&space);
}

void ilu_factors_free(IluFactors *factors) {
    free(factors->rows.source);
    free(factors->rows.scale);
    free(factors->columns.source);
    free(factors->columns.scale);
    triangles_free(&factors->triangles);
}
