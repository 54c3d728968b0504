// Goes through the levels from the finest down. A first set-up chooses each level's coarsening and then forms
// its numbers, and an update only forms the numbers. Only one level's values exist at a time.
#include "precond/amg/hierarchy.h"

#include <string.h>

#include "precond/amg/builder.h"
#include "precond/amg/coarsest.h"
#include "precond/amg/eigenvalue.h"
#include "runtime/clock.h"

// Lanczos's estimate is from below.
static const double EIGENVALUE_MARGIN = 1.1;

// In double, the products' own rounding adds to that of the entries.
static const double DOUBLE_ROUNDING = 32 * DBL_EPSILON;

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

static void allocate_vectors(Builder *builder, Level *level) {
    Device *device = builder->device;
    const size_t size = precision_bytes(builder->hierarchy->precision);
    level->rows = builder->matrix.csr.rows;
    level->all_rows = sum_over_ranks(level->border.rows, level->rows);
    level->nnz = sum_over_ranks(level->border.rows, builder->matrix.csr.nnz);
    if (level > builder->hierarchy->levels || builder->hierarchy->copies_level_0) {
        level->r = device_zeroed(device, level->rows, size);
        level->z = device_zeroed(device, level->gathering ? level->gathering->read_count : level->rows, size);
    }
    if (is_inverted(builder, level, level->all_rows)) {
        level->inverse = device_alloc(device, (int64_t)level->rows * level->rows, sizeof *level->inverse);
        return;
    }
    level->weight = device_alloc(device, level->rows, size);
    level->work[0] = device_zeroed(device, level->rows, size);
    level->work[1] = device_zeroed(device, level->rows, size);
}

static void gather_values(Builder *builder, Level *level) {
    Device *device = builder->device;
    BlockCsr *part = &level->gathering->part;
    csr_device_free(device, &level->blocks.csr);
    level->blocks = gather_matrix(level->gathering);
    block_values_free(device, part);
    if (level > builder->hierarchy->levels)
        builder->matrix.mass =
            gather_items(level->gathering, builder->matrix.mass, part->height * sizeof(double));
    else if (is_plain(part))
        csr_device_free(device, &part->csr);
}

// Returns whether there is a next level, which then has its values.
static bool form_level(Builder *builder, Level *level) {
    Hierarchy *hierarchy = builder->hierarchy;
    if (level->gathering)
        gather_values(builder, level);
    builder->matrix.halo = level->border.rows;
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
            tile(builder, level, &level->blocks, level->border.rows, &level->a);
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
    // The ranks capture the cycle together, and learn here of a failure on the levels that each forms alone.
    hierarchy->base.revision = (int)most_over_ranks(setup->a->halo, hierarchy->base.revision);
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
        if (level > hierarchy->levels || hierarchy->copies_level_0)
            operator_destroy(level->a);
        operator_destroy(level->prolongation);
        operator_destroy(level->restriction);
        csr_device_free(device, &level->blocks.csr);
        coarsening_release(device, level);
        device_free_each(device, level->weight, level->inverse, level->work[0], level->work[1], level->r,
                         level->z);
        halo_destroy(level->border.nodes);
        halo_destroy(level->border.rows);
        gathering_destroy(level->gathering);
    }
    nodes_free(device, &hierarchy->nodes);
    device_free_each(device, hierarchy->row_scales, hierarchy->ghost_column);
}
