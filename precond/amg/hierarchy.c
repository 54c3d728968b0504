// Builds the levels from the finest down. Only one level's CSR exists at a time.
#include "precond/amg/hierarchy.h"

#include <float.h>

#include "precond/amg/coarsest.h"
#include "precond/amg/smoother.h"
#include "precond/amg/sparse_product.h"
#include "precond/amg/transfer.h"
#include "runtime/clock.h"

// Beyond these multiples of a level's nonzeros, in A P or in R A P, smoothing the prolongation costs more
// than it saves. Plain aggregation never adds nonzeros.
static const double MOST_FILL_IN_AP = 2;
static const double MOST_FILL_IN_RAP = 1.25;

// A level that keeps more of the rows above it isn't worth having.
static const double MOST_ROWS_KEPT = 0.75;

// In double, the products' own rounding adds to that of the entries.
static const double DOUBLE_ROUNDING = 32 * DBL_EPSILON;

typedef struct {
    Device *device;
    Hierarchy *hierarchy;
    bool symmetric;
    OperatorOptions options;
    LevelMatrix matrix; // of the last level so far
    double stage_start;
    const PreconditionerSetup *setup;
} Builder;

static void end_stage(Builder *builder, SetupStage stage) {
    device_wait(builder->device);
    const double now = clock_seconds();
    builder->hierarchy->seconds[stage] += now - builder->stage_start;
    builder->stage_start = now;
    // The finest level takes most of the time.
    const double done = builder->hierarchy->count > 1 ? 0.9 : 0.9 * stage / STAGE_COUNT;
    progress_goes_on(builder->setup->progress, "building multigrid", done, &builder->device->error);
}

// Uses up `a`.
static Operator *tile(Builder *builder, Csr *a) {
    Operator *tiled = csr5_adopt(builder->device, a, &builder->options);
    end_stage(builder, STAGE_TILING);
    return tiled;
}

static void export_matrix(Builder *builder, const Level *level) {
    if (level == builder->hierarchy->levels)
        preconditioner_matrix(builder->setup, &builder->matrix.csr);
    else
        operator_export_csr(level->a, &builder->matrix.csr);
    end_stage(builder, STAGE_EXPORT);
}

static void set_up_smoother(Builder *builder, Level *level, int depth) {
    Device *device = builder->device;
    double *magnitudes = depth == 0 ? NULL : row_magnitudes(device, &builder->matrix.csr);
    level->smoother = smoother_for_level(depth, builder->symmetric);
    level->weight = smoother_weights(device, &builder->matrix, depth == 0 ? builder->matrix.mass : magnitudes,
                                     builder->options.precision);
    device_free(device, magnitudes);
    end_stage(builder, STAGE_SMOOTHER);
}

// Replaces the builder's matrix by R A P and gives `level` its transfers, unless that is too dense. Frees A
// as soon as A P exists, which is the peak of the set-up's memory.
static bool project(Builder *builder, Level *level, Csr *p, const Aggregates *aggregates) {
    Device *device = builder->device;
    LevelMatrix *matrix = &builder->matrix;
    const double nnz = (double)matrix->csr.nnz;
    Csr ap = {0};
    Csr r = {0};
    bool fits = sparse_product(
        device, &(SparseProduct){matrix->csr, *p, aggregates->of_row, (int64_t)(MOST_FILL_IN_AP * nnz)}, &ap);
    end_stage(builder, STAGE_AP);
    if (fits) {
        csr_device_free(device, &matrix->csr);
        r = restriction_build(device, p);
        end_stage(builder, STAGE_TRANSPOSE);
        fits = sparse_product(device, &(SparseProduct){r, ap, NULL, (int64_t)(MOST_FILL_IN_RAP * nnz)},
                              &matrix->csr);
        csr_device_free(device, &ap);
        end_stage(builder, STAGE_RAP);
        if (!fits)
            export_matrix(builder, level);
    }
    if (fits) {
        double *fine_mass = matrix->mass;
        matrix->mass = restrict_mass(device, &r, fine_mass);
        device_free(device, fine_mass);
        level->restriction = tile(builder, &r);
        level->prolongation = tile(builder, p);
    }
    csr_device_free(device, &r);
    csr_device_free(device, p);
    return fits;
}

// Returns whether there is a next level, whose matrix the builder then holds.
static bool coarsen(Builder *builder, Level *level) {
    Device *device = builder->device;
    const LevelMatrix *matrix = &builder->matrix;
    Strength strength = strength_measure(device, matrix);
    // Where convection dominates, a smoothed prolongation gives coarse matrices that no smoother converges
    // on.
    level->smoothed = builder->symmetric || nearly_symmetric(device, matrix, &strength);
    end_stage(builder, STAGE_STRENGTH);
    const Aggregates aggregates = aggregates_find(device, &matrix->csr, &strength);
    end_stage(builder, STAGE_AGGREGATION);

    bool coarsened = false;
    bool worth_trying = aggregates.count > 0 && aggregates.count <= MOST_ROWS_KEPT * matrix->csr.rows;
    while (worth_trying && device_ok(device)) {
        Csr p = prolongation_build(device, matrix, level->smoothed ? strength.link : NULL, &aggregates);
        strength_free(device, &strength);
        end_stage(builder, STAGE_PROLONGATION);
        coarsened = project(builder, level, &p, &aggregates);
        worth_trying = !coarsened && level->smoothed;
        level->smoothed &= coarsened;
    }
    strength_free(device, &strength);
    device_free(device, aggregates.of_row);
    return coarsened && device_ok(device);
}

static void add_levels(Builder *builder) {
    Hierarchy *hierarchy = builder->hierarchy;
    Level *level = hierarchy->levels;
    while (device_ok(builder->device) && level->a->rows > LARGEST_INVERTED) {
        set_up_smoother(builder, level, hierarchy->count - 1);
        if (hierarchy->count == MAX_LEVELS || !coarsen(builder, level))
            return;
        level = &hierarchy->levels[hierarchy->count++];
        level->a = csr5_create(builder->device, &builder->matrix.csr, &builder->options);
        end_stage(builder, STAGE_TILING);
    }
    if (!device_ok(builder->device))
        return;
    Csr inverse = coarsest_inverse(builder->device, &builder->matrix);
    end_stage(builder, STAGE_INVERSE);
    level->inverse = tile(builder, &inverse);
}

static void allocate_vectors(Device *device, Level *level, int depth) {
    const int32_t rows = level->a->rows;
    const size_t size = precision_bytes(level->a->precision);
    if (depth > 0) {
        level->r = device_zeroed(device, rows, size);
        level->z = device_zeroed(device, rows, size);
    }
    if (level->inverse)
        return;
    level->work[0] = device_zeroed(device, rows, size);
    level->work[1] = device_zeroed(device, rows, size);
}

bool hierarchy_build(Hierarchy *hierarchy, const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    const Precision precision = setup->a->precision;
    Builder builder = {
        .device = device,
        .hierarchy = hierarchy,
        .symmetric = setup->facts->nearly_symmetric,
        .options = {.precision = precision},
        .matrix = {.rounding = precision == PRECISION_SINGLE ? FLT_EPSILON : DOUBLE_ROUNDING,
                   .sign = setup->facts->negative_diagonals > setup->facts->positive_diagonals ? -1 : 1,
                   .definite = setup->shape != SHAPE_ANY},
        .stage_start = clock_seconds(),
        .setup = setup,
    };
    hierarchy->sign = setup->shape == SHAPE_POSITIVE ? builder.matrix.sign : 1;
    hierarchy->count = 1;
    hierarchy->levels[0].a = setup->a;
    export_matrix(&builder, &hierarchy->levels[0]);
    builder.matrix.mass = row_magnitudes(device, &builder.matrix.csr);
    add_levels(&builder);
    csr_device_free(device, &builder.matrix.csr);
    device_free(device, builder.matrix.mass);
    for (int i = 0; i < hierarchy->count && device_ok(device); i++)
        allocate_vectors(device, &hierarchy->levels[i], i);
    return device_ok(device);
}
