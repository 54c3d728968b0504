// The block preconditioner's life cycle and its description. An update takes the steps of the set-up again.
#include "precond/schur/schur.h"

#include <stdio.h>

#include "runtime/memory.h"

// Uses up `values`. The operator is created, or else has their pattern already.
static void load_operator(Operator **a, Csr *values, const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    if (device_ok(device) && *a)
        operator_set_values(*a, values->value, NULL);
    else if (device_ok(device))
        *a = csr5_adopt(device, values, &(OperatorOptions){.precision = setup->a->precision});
    csr_device_free(device, values);
}

static void load_block(SchurBlock *block, Csr *values, const PreconditionerSetup *setup) {
    if (device_ok(setup->a->device) && csr_inspect(setup->a->device, values, &block->facts))
        block->facts = facts_for_methods(&block->facts, false);
    load_operator(&block->a, values, setup);
}

static void load_matrices(Schur *schur, const PreconditionerSetup *setup, bool with_laplacian) {
    Device *device = schur->base.device;
    const SaddleSplit *split = &schur->split;
    Csr a = {0};
    if (progress_goes_on(setup->progress, "splitting the saddle point", 0, &device->error) &&
        preconditioner_matrix(setup, &a)) {
        Csr part = leading_block(device, &a, split);
        load_block(&schur->leading, &part, setup);
        part = gradient_block(device, &a, split);
        load_operator(&schur->gradient, &part, setup);
        double *diagonal = constraint_diagonal(device, &a, split, one_in_scale(setup->a));
        device_copy(device, schur->diagonal, diagonal, (size_t)split->constraints * sizeof *diagonal);
        device_free(device, diagonal);
    }
    if (with_laplacian &&
        progress_goes_on(setup->progress, "splitting the saddle point", 0.5, &device->error)) {
        Csr laplacian = constraint_laplacian(device, &a, split);
        if (laplacian.rows > 0)
            load_block(&schur->constraint, &laplacian, setup);
        else if (device_ok(device))
            add_warning(setup->warnings,
                        "the Schur complement is too dense to form, so schur takes its diagonal");
    }
    csr_device_free(device, &a);
}

// `create` may be NULL where the block has its preconditioner.
static void precondition_block(const Schur *schur, SchurBlock *block, PreconditionerSetup inner,
                               PreconditionerCreator *create) {
    if (!block->a || !device_ok(schur->base.device))
        return;
    inner.a = block->a;
    inner.facts = &block->facts;
    inner.shape = schur->triangular ? SHAPE_ANY : SHAPE_POSITIVE;
    if (create)
        block->m = create(&inner);
    else
        block->m->update(block->m, &inner);
}

// A node's unknowns may have been counted with its constraint.
static int leading_block_size(const SaddleSplit *split, const PreconditionerSetup *setup) {
    const int given = setup->block_size;
    if (given > 1 && (int64_t)given * split->constraints == setup->a->rows)
        return given - 1;
    return given && split->leading % given == 0 ? given : 0;
}

static void precondition_leading(Schur *schur, const PreconditionerSetup *setup,
                                 PreconditionerCreator *create) {
    Device *device = schur->base.device;
    const ProblemHints *given = &setup->hints;
    const int32_t rows = schur->split.leading;
    PreconditionerSetup inner = {.block_size = leading_block_size(&schur->split, setup),
                                 .warnings = setup->warnings,
                                 .progress = setup->progress};
    if (given->coordinates && rows % given->nodes == 0) {
        inner.hints = (ProblemHints){given->coordinates, given->nodes, .dimensions = given->dimensions};
        inner.block_size = rows / given->nodes;
    } else if (given->coordinates) {
        add_warning(setup->warnings,
                    "schur doesn't use the coordinates: its %d unconstrained rows are no "
                    "multiple of their %d nodes",
                    rows, given->nodes);
    }
    double *near_null = given->near_null
                            ? leading_rows_of(device, given->near_null, given->near_null_count, &schur->split)
                            : NULL;
    inner.hints.near_null = near_null;
    inner.hints.near_null_count = given->near_null_count;
    precondition_block(schur, &schur->leading, inner, create);
    device_free(device, near_null);
}

static void drop_matrix(SchurBlock *block) {
    preconditioner_destroy(block->m);
    operator_destroy(block->a);
    block->m = NULL;
    block->a = NULL;
}

static void describe(Schur *schur, SchurWeights weights) {
    Preconditioner *m = &schur->base;
    const Preconditioner *second = schur->constraint.m;
    char cycle[48] = "";
    if (second)
        (void)snprintf(cycle, sizeof cycle, " + %.3g L^-1", weights.theta);
    (void)snprintf(m->description, sizeof m->description,
                   "block %s, %s constraints, S^-1 = %.3g diag(L)^-1%s\nthe leading block:\n%.900s%s%.900s",
                   schur->triangular ? "triangular" : "diagonal", grouped(schur->split.constraints).text,
                   weights.alpha, cycle, schur->leading.m->description, second ? "\nL = B D^-1 G - C:\n" : "",
                   second ? second->description : "");
}

// With `create` for the first values, and NULL for new ones.
static void take_values(Schur *schur, const PreconditionerSetup *setup, PreconditionerCreator *create) {
    Device *device = schur->base.device;
    load_matrices(schur, setup, create || schur->constraint.a);
    precondition_leading(schur, setup, create);
    precondition_block(schur, &schur->constraint,
                       (PreconditionerSetup){.block_size = 1, .progress = setup->progress}, create);
    if (!progress_goes_on(setup->progress, "measuring the Schur complement", 0, &device->error))
        return;
    const SchurWeights weights = schur_measure_weights(schur, setup->a);
    device_upload(device, schur->weights, &weights, sizeof weights);
    if (create && weights.theta == 0)
        drop_matrix(&schur->constraint);
    schur->base.bytes_moved = schur_bytes_moved(schur);
    schur->base.lacks_rotations = schur->leading.m->lacks_rotations;
    describe(schur, weights);
}

static int revision_of(const SchurBlock *block) {
    return (block->a ? block->a->revision : 0) + (block->m ? block->m->revision : 0);
}

static int revisions(const Schur *schur) {
    return revision_of(&schur->leading) + schur->gradient->revision + revision_of(&schur->constraint);
}

static void update(Preconditioner *m, const PreconditionerSetup *setup) {
    Schur *schur = (Schur *)m;
    const int before = revisions(schur);
    take_values(schur, setup, NULL);
    m->revision += revisions(schur) != before;
}

static void destroy(Preconditioner *m) {
    Schur *schur = (Schur *)m;
    drop_matrix(&schur->leading);
    drop_matrix(&schur->constraint);
    operator_destroy(schur->gradient);
    saddle_split_free(m->device, &schur->split);
    device_free_each(m->device, schur->leading.r, schur->leading.z, schur->constraint.r, schur->constraint.z,
                     schur->diagonal, schur->weights);
}

static void allocate_vectors(SchurBlock *block, const Operator *a, int32_t rows) {
    block->r = device_zeroed(a->device, padded_rows(rows), precision_bytes(a->precision));
    block->z = device_zeroed(a->device, padded_rows(rows), precision_bytes(a->precision));
}

Preconditioner *schur_create_with(const PreconditionerSetup *setup, PreconditionerCreator *create_inner) {
    Device *device = setup->a->device;
    Schur *schur = host_zeroed(&device->error, 1, sizeof *schur);
    if (!schur)
        return NULL;
    Preconditioner *m = &schur->base;
    m->device = device;
    m->apply = schur_apply;
    m->destroy = destroy;
    schur->triangular = setup->shape == SHAPE_ANY;
    schur->split = saddle_split_find(setup);
    allocate_vectors(&schur->leading, setup->a, schur->split.leading);
    allocate_vectors(&schur->constraint, setup->a, schur->split.constraints);
    schur->diagonal = device_alloc(device, schur->split.constraints, sizeof *schur->diagonal);
    schur->weights = device_alloc(device, 1, sizeof *schur->weights);
    take_values(schur, setup, create_inner);
    if (!device_ok(device)) {
        preconditioner_destroy(m);
        return NULL;
    }
    const Preconditioner *first = schur->leading.m, *second = schur->constraint.m;
    m->capturable = first->capturable && (!second || second->capturable);
    m->update = first->update && (!second || second->update) ? update : NULL;
    return m;
}

Preconditioner *schur_create(const PreconditionerSetup *setup) {
    return schur_create_with(setup, amg_create);
}
