// Goes through the levels from the finest down. A first set-up chooses each level's coarsening and then forms
// its numbers, and an update only forms the numbers. Only one level's values exist at a time.
#include "precond/amg/hierarchy.h"

#include <stdlib.h>
#include <string.h>

#include "precond/amg/coarsest.h"
#include "precond/amg/eigenvalue.h"
#include "precond/amg/product_pattern.h"
#include "precond/amg/symmetrise.h"
#include "runtime/clock.h"

// Nodes bring several coarse unknowns each, so on the finest level they get larger aggregates. Further down
// small ones cost little, and save a fifth of the iterations. A block's trace is often of the wrong sign.
static const StrengthRule SCALAR_STRENGTH = {0.3, true};
static const StrengthRule FINEST_NODE_STRENGTH = {0.15, false}, COARSE_NODE_STRENGTH = {0.4, false};

// Of the sweep that smooths the prolongation. The textbook's 4/3 is for the true spectral radius, which few
// rows reach.
static const double PROLONGATION_DAMPING = 1.55;

// Lanczos's estimate is from below.
static const double EIGENVALUE_MARGIN = 1.1;

// Where so many rows are dominant, a row's sum of magnitudes gives the largest eigenvalue closely.
static const double DOMINANT_SHARE = 0.9;

// Beyond these multiples of a level's blocks, in A P or in R A P, smoothing the prolongation costs more than
// it saves. Plain aggregation never adds any.
static const double MOST_FILL_IN_AP = 2, MOST_FILL_IN_RAP = 1.25;

// A level that keeps more of the rows above it isn't worth having.
static const double MOST_ROWS_KEPT = 0.75;

// In double, the products' own rounding adds to that of the entries.
static const double DOUBLE_ROUNDING = 32 * DBL_EPSILON;

// From so many nonzeros, a cycle waits on memory, and single precision pays for a copy of the matrix.
enum { SINGLE_FROM_NNZ = 1 << 19 };

typedef struct {
    Device *device;
    Hierarchy *hierarchy;
    const PreconditionerSetup *setup;
    bool first;         // the coarsening is still to be chosen
    LevelMatrix matrix; // the plain view of the level in hand
    double largest;     // bounds the eigenvalues of its W A
    double stage_start;
} Builder;

static void end_stage(Builder *builder, const Level *level, SetupStage stage) {
    device_wait(builder->device);
    const double now = clock_seconds();
    builder->hierarchy->seconds[stage] += now - builder->stage_start;
    builder->stage_start = now;
    // The finest level takes most of the time.
    const double done = level > builder->hierarchy->levels ? 0.9 : 0.9 * stage / STAGE_COUNT;
    progress_goes_on(builder->setup->progress, "building multigrid",
                     fmax(done, builder->setup->progress ? builder->setup->progress->done : 0),
                     &builder->device->error);
}

// The side of the largest squares that a's blocks can be cut into.
static int square_part(const BlockCsr *a) {
    int side = a->height;
    while (a->height % side != 0 || a->width % side != 0)
        side--;
    return side;
}

// Makes an operator of `a`, or gives its values to the one that there is.
static void tile(Builder *builder, const Level *level, const BlockCsr *a, Operator **tiled) {
    Device *device = builder->device;
    if (*tiled) {
        const int revision = (*tiled)->revision;
        operator_set_values(*tiled, a->csr.value, NULL);
        builder->hierarchy->base.revision += (*tiled)->revision - revision;
    } else if (device_ok(device)) {
        Csr view = a == &level->blocks ? builder->matrix.csr : plain_view(device, a);
        *tiled = csr5_create(
            device, &view,
            &(OperatorOptions){.precision = builder->hierarchy->precision, .node_size = square_part(a)});
        if (a != &level->blocks)
            plain_view_free(device, a, &view);
    }
    end_stage(builder, level, STAGE_TILING);
}

// Only CG is sure to bear a cycle that is linear to seven digits.
static void choose_level_0(Builder *builder, const Csr *a) {
    Hierarchy *hierarchy = builder->hierarchy;
    const PreconditionerSetup *setup = builder->setup;
    const CsrFacts *facts = setup->facts;
    const ProblemHints *hints = &setup->hints;
    const int size = setup->block_size ? setup->block_size : hints->node_size;
    hierarchy->nodes = nodes_find(builder->device, a, size <= MOST_NODE_SIZE ? size : 0);
    hierarchy->symmetric = facts->nearly_symmetric;
    if (!hierarchy->symmetric && setup->shape == SHAPE_ANY)
        hierarchy->row_scales = symmetrising_scales(builder->device, a, &hierarchy->symmetric);
    hierarchy->symmetric &= facts->nearly_symmetric || hierarchy->row_scales;
    hierarchy->like_a_laplacian = facts->dominant_rows >= DOMINANT_SHARE * a->rows;
    const bool narrows =
        setup->shape == SHAPE_DEFINITE && a->nnz >= SINGLE_FROM_NNZ && !rows_differ_widely(facts);
    hierarchy->callers_precision = setup->a->precision;
    hierarchy->callers_rows = a->rows;
    hierarchy->precision = narrows ? PRECISION_SINGLE : setup->a->precision;
    hierarchy->copies_level_0 =
        hierarchy->precision != setup->a->precision || hierarchy->nodes.slot || hierarchy->row_scales;
    hierarchy->levels[0].a = hierarchy->copies_level_0 ? NULL : setup->a;
    hierarchy->levels[0].coarsening.vectors =
        near_null_of(builder->device, a->rows, &hierarchy->nodes, hints);
    if (hierarchy->nodes.size > 1)
        hierarchy->levels[0].blocks =
            (BlockCsr){node_pattern(builder->device, a, &hierarchy->nodes, INT64_MAX), hierarchy->nodes.size,
                       hierarchy->nodes.size};
}

// In place, since a captured cycle reads them.
static void renew_row_scales(Device *device, Hierarchy *hierarchy, const Csr *a) {
    double *scales = symmetrising_scales(device, a, &hierarchy->symmetric);
    hierarchy->symmetric &= scales != NULL;
    if (scales)
        device_copy(device, hierarchy->row_scales, scales, (size_t)a->rows * sizeof *scales);
    device_free(device, scales);
}

static void load_level_0(Builder *builder) {
    Device *device = builder->device;
    Hierarchy *hierarchy = builder->hierarchy;
    const PreconditionerSetup *setup = builder->setup;
    Level *level = hierarchy->levels;
    Csr a;
    preconditioner_matrix(setup, &a);
    end_stage(builder, level, STAGE_EXPORT);
    if (builder->first && device_ok(device))
        choose_level_0(builder, &a);
    else if (hierarchy->row_scales && device_ok(device))
        renew_row_scales(device, hierarchy, &a);
    const double largest = setup->facts->largest_magnitude;
    const bool out_of_range =
        hierarchy->precision != setup->a->precision && largest > 0 && abs(ilogb(largest)) > 40;
    const double factor = out_of_range ? ldexp(1, (int)min64(1000, -ilogb(largest))) : 1;
    const double sign = !hierarchy->row_scales && diagonal_is_mostly_negative(setup->facts) ? -1 : 1;
    builder->matrix.sign = sign;
    const double cycle_sign = setup->shape == SHAPE_POSITIVE ? sign : 1;
    hierarchy->base.revision += factor != hierarchy->factor || cycle_sign != hierarchy->sign;
    hierarchy->factor = factor;
    hierarchy->sign = cycle_sign;
    scale_rows(device, &a, hierarchy->row_scales, factor);
    if (hierarchy->nodes.size > 1)
        take_node_values(device, &a, &hierarchy->nodes, &level->blocks);
    else
        level->blocks = (BlockCsr){a, 1, 1};
    end_stage(builder, level, STAGE_NODES);
}

// One sweep is quickest on the finest level of a plain Laplacian. Coarse levels are cheap, and a second sweep
// there keeps the iterations from growing with their number.
static void form_smoother(Builder *builder, Level *level) {
    Device *device = builder->device;
    const Hierarchy *hierarchy = builder->hierarchy;
    const bool finest = level == hierarchy->levels;
    double *magnitudes = finest ? NULL : row_magnitudes(device, &builder->matrix.csr);
    smoother_weights(device, &builder->matrix, finest ? builder->matrix.mass : magnitudes,
                     hierarchy->precision, level->weight);
    device_free(device, magnitudes);
    const bool estimates = hierarchy->symmetric && !hierarchy->like_a_laplacian && device_ok(device);
    builder->largest =
        estimates ? fmin(1, EIGENVALUE_MARGIN * largest_eigenvalue(level->a, level->weight)) : 1;
    const Smoother smoother =
        smoother_of(finest && hierarchy->like_a_laplacian ? 1 : 2, hierarchy->symmetric, builder->largest);
    for (int k = 0; k < MAX_SWEEPS; k++)
        builder->hierarchy->base.revision += smoother.damping[k] != level->smoother.damping[k];
    level->smoother = smoother;
    end_stage(builder, level, STAGE_SMOOTHER);
}

static void free_patterns(Device *device, Coarsening *coarsening) {
    csr_device_free(device, &coarsening->p.csr);
    csr_device_free(device, &coarsening->r.csr);
    csr_device_free(device, &coarsening->ap.csr);
}

// Finds the patterns of P, R, A P and the next level's R A P, unless they are too dense.
static bool find_patterns(Builder *builder, Level *level, const double *couplings) {
    Device *device = builder->device;
    Coarsening *c = &level->coarsening;
    const Csr *a = &level->blocks.csr;
    const int count = c->vectors.count;
    c->p = prolongation_pattern(device, &level->blocks, couplings, c);
    c->ap = (BlockCsr){.height = level->blocks.height, .width = count};
    level[1].blocks = (BlockCsr){.height = count, .width = count};
    bool fits = product_pattern(
        device,
        &(SparseProduct){*a, c->p.csr, c->aggregates.of_row, (int64_t)(MOST_FILL_IN_AP * (double)a->nnz)},
        &c->ap.csr);
    if (fits) {
        c->r = transposed_pattern(device, &c->p);
        fits = product_pattern(
            device, &(SparseProduct){c->r.csr, c->ap.csr, NULL, (int64_t)(MOST_FILL_IN_RAP * (double)a->nnz)},
            &level[1].blocks.csr);
    }
    if (!fits)
        free_patterns(device, c);
    end_stage(builder, level, STAGE_PATTERNS);
    return fits;
}

// Where convection dominates, a smoothed prolongation gives coarse matrices that no smoother converges on.
// Between nodes, moving weak links to the diagonal would spoil bending. Returns the couplings between
// nodes, or NULL for scalars.
static double *aggregate_nodes(Builder *builder, Level *level) {
    Device *device = builder->device;
    const bool plain = level->blocks.height == 1;
    const bool finest = level == builder->hierarchy->levels,
               translations = finest || !level->coarsening.vectors.values;
    const LevelMatrix nodes =
        plain ? builder->matrix : node_couplings(device, &level->blocks, &builder->matrix, translations);
    Strength strength = strength_measure(device, &nodes,
                                         plain    ? SCALAR_STRENGTH
                                         : finest ? FINEST_NODE_STRENGTH
                                                  : COARSE_NODE_STRENGTH);
    const bool smooths = builder->hierarchy->symmetric || nearly_symmetric(device, &nodes, &strength);
    end_stage(builder, level, STAGE_STRENGTH);
    level->coarsening.aggregates = aggregates_find(device, &nodes.csr, &strength);
    level->coarsening.smoothing = !smooths ? SMOOTH_NO_LINKS : plain ? SMOOTH_STRONG_LINKS : SMOOTH_ALL_LINKS;
    level->coarsening.link = strength.link;
    strength.link = NULL;
    strength_free(device, &strength);
    if (!plain)
        device_free_each(device, nodes.mass, nodes.coupled_share);
    end_stage(builder, level, STAGE_AGGREGATION);
    return plain ? NULL : nodes.csr.value;
}

// Returns whether there is a next level.
static bool choose_coarsening(Builder *builder, Level *level) {
    Device *device = builder->device;
    Coarsening *c = &level->coarsening;
    if (builder->hierarchy->count == MAX_LEVELS || !device_ok(device))
        return false;
    double *couplings = aggregate_nodes(builder, level);
    const bool coarsens = c->aggregates.count > 0 &&
                          (double)c->aggregates.count * c->vectors.count <= MOST_ROWS_KEPT * level->rows;
    bool fits = coarsens && find_patterns(builder, level, couplings);
    while (coarsens && !fits && c->smoothing != SMOOTH_NO_LINKS) {
        c->smoothing++;
        fits = find_patterns(builder, level, couplings);
    }
    device_free(device, couplings);
    if (c->smoothing != SMOOTH_STRONG_LINKS) {
        device_free(device, c->link);
        c->link = NULL;
    }
    if (!fits)
        return false;
    builder->hierarchy->count++;
    level[1].coarsening.vectors = near_null_coarsen(device, c->vectors, level->blocks.csr.rows,
                                                    level->blocks.height, &c->aggregates, &c->inverses);
    return device_ok(device);
}

static void release_values(Builder *builder, Level *level) {
    plain_view_free(builder->device, &level->blocks, &builder->matrix.csr);
    block_values_free(builder->device, &level->blocks);
    if (level == builder->hierarchy->levels && level->blocks.height == 1)
        csr_device_free(builder->device, &level->blocks.csr);
}

// A transfer of 1 x 1 blocks keeps no pattern, since its operator holds the same.
static void open_transfer(Device *device, BlockCsr *transfer, Operator *tiled) {
    if (transfer->csr.row_start)
        block_values_alloc(device, transfer);
    else
        operator_export_csr(tiled, &transfer->csr);
}

static void close_transfer(Builder *builder, const Level *level, BlockCsr *transfer, Operator **tiled) {
    tile(builder, level, transfer, tiled);
    block_values_free(builder->device, transfer);
    if (is_plain(transfer))
        csr_device_free(builder->device, &transfer->csr);
}

// The next level's values, R A P. A is freed as soon as A P exists, which is the peak of the set-up's memory.
static void form_galerkin_product(Builder *builder, Level *level) {
    Device *device = builder->device;
    Coarsening *c = &level->coarsening;
    open_transfer(device, &c->p, level->prolongation);
    prolongation_values(device, &level->blocks, c,
                        (Damping){PROLONGATION_DAMPING / builder->largest, builder->matrix.sign,
                                  level->weight, builder->hierarchy->precision});
    end_stage(builder, level, STAGE_PROLONGATION);
    block_values_alloc(device, &c->ap);
    multiply_values(device, &level->blocks, &c->p, &c->ap);
    release_values(builder, level);
    end_stage(builder, level, STAGE_AP);
    open_transfer(device, &c->r, level->restriction);
    transpose_values(device, &c->p, &c->r);
    block_values_alloc(device, &level[1].blocks);
    multiply_values(device, &c->r, &c->ap, &level[1].blocks);
    block_values_free(device, &c->ap);
    double *fine_mass = builder->matrix.mass;
    builder->matrix.mass = restrict_mass(device, &c->r, fine_mass);
    device_free(device, fine_mass);
    end_stage(builder, level, STAGE_RAP);
    close_transfer(builder, level, &c->p, &level->prolongation);
    close_transfer(builder, level, &c->r, &level->restriction);
}

static void allocate_vectors(Builder *builder, Level *level) {
    Device *device = builder->device;
    const size_t size = precision_bytes(builder->hierarchy->precision);
    level->rows = builder->matrix.csr.rows;
    level->nnz = builder->matrix.csr.nnz;
    if (level > builder->hierarchy->levels || builder->hierarchy->copies_level_0) {
        level->r = device_zeroed(device, level->rows, size);
        level->z = device_zeroed(device, level->rows, size);
    }
    if (level->rows <= LARGEST_INVERTED) {
        level->inverse = device_alloc(device, (int64_t)level->rows * level->rows, sizeof *level->inverse);
        return;
    }
    level->weight = device_alloc(device, level->rows, size);
    level->work[0] = device_zeroed(device, level->rows, size);
    level->work[1] = device_zeroed(device, level->rows, size);
}

// Returns whether there is a next level, which then has its values.
static bool form_level(Builder *builder, Level *level) {
    Hierarchy *hierarchy = builder->hierarchy;
    builder->matrix.csr = plain_view(builder->device, &level->blocks);
    if (level == hierarchy->levels)
        builder->matrix.mass = row_magnitudes(builder->device, &builder->matrix.csr);
    if (builder->first)
        allocate_vectors(builder, level);
    if (level->inverse) {
        coarsest_inverse(builder->device, &builder->matrix, level->inverse);
        end_stage(builder, level, STAGE_INVERSE);
    } else if (device_ok(builder->device)) {
        if (level->a != builder->setup->a)
            tile(builder, level, &level->blocks, &level->a);
        form_smoother(builder, level);
        if (builder->first ? choose_coarsening(builder, level) : level->restriction != NULL) {
            form_galerkin_product(builder, level);
            return true;
        }
    }
    release_values(builder, level);
    return false;
}

static bool form_levels(Hierarchy *hierarchy, const PreconditionerSetup *setup, bool first) {
    Device *device = setup->a->device;
    Builder builder = {
        .device = device,
        .hierarchy = hierarchy,
        .setup = setup,
        .first = first,
        .matrix = {.rounding = setup->a->precision == PRECISION_SINGLE ? FLT_EPSILON : DOUBLE_ROUNDING,
                   .definite = setup->shape != SHAPE_ANY},
        .stage_start = clock_seconds(),
    };
    memset(hierarchy->seconds, 0, sizeof hierarchy->seconds);
    progress_goes_on(setup->progress, "building multigrid", 0, &device->error);
    Progress *const outer = device->progress;
    device->progress = setup->progress;
    load_level_0(&builder);
    for (Level *level = hierarchy->levels; device_ok(device) && form_level(&builder, level);)
        level++;
    device->progress = outer;
    device_free(device, builder.matrix.mass);
    return device_ok(device);
}

bool hierarchy_build(Hierarchy *hierarchy, const PreconditionerSetup *setup) {
    hierarchy->count = 1;
    return form_levels(hierarchy, setup, true);
}

bool hierarchy_update(Hierarchy *hierarchy, const PreconditionerSetup *setup) {
    if (hierarchy->precision == setup->a->precision || !rows_differ_widely(setup->facts))
        return form_levels(hierarchy, setup, false);
    hierarchy_release(hierarchy); // single precision no longer holds the values
    *hierarchy = (Hierarchy){.base = hierarchy->base};
    hierarchy->base.revision++;
    return hierarchy_build(hierarchy, setup);
}

void hierarchy_release(Hierarchy *hierarchy) {
    Device *device = hierarchy->base.device;
    for (Level *level = hierarchy->levels; level < hierarchy->levels + MAX_LEVELS; level++) {
        Coarsening *c = &level->coarsening;
        if (level > hierarchy->levels || hierarchy->copies_level_0)
            operator_destroy(level->a);
        operator_destroy(level->prolongation);
        operator_destroy(level->restriction);
        csr_device_free(device, &level->blocks.csr);
        free_patterns(device, c);
        device_free_each(device, c->aggregates.of_row, c->link, c->vectors.values, c->inverses, level->weight,
                         level->inverse, level->work[0], level->work[1], level->r, level->z);
    }
    nodes_free(device, &hierarchy->nodes);
    device_free(device, hierarchy->row_scales);
}
