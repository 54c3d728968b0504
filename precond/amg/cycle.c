// The V-cycle. The sweeps after the coarse correction mirror those before it, which makes it symmetric.
#include "precond/amg/cycle_loops.h"
#include "precond/amg/hierarchy.h"
#include "spmv/operator_loops.h"

// One level's system, A x = sign * r.
typedef struct {
    const Level *level;
    const void *r;
    double sign;
    const int *skip;
} Visit;

static void sweep(const Visit *visit, int index, const void *x, void *y) {
    const Level *level = visit->level;
    const double damping = level->smoother.damping[index];
    operator_multiply(level->a, &(Product){.alpha = -damping,
                                           .beta = damping * visit->sign,
                                           .x = x,
                                           .z = visit->r,
                                           .y = y,
                                           .scale = level->weight,
                                           .add = x,
                                           .skip = visit->skip});
}

// Sweep k leaves the iterate in this vector, and the other is free.
static void *iterate_after(const Level *level, int sweep_index) {
    return level->work[sweep_index % 2];
}

static void descend(const Visit *visit) {
    const Level *level = visit->level;
    const int sweeps = level->smoother.sweeps;
    add_scaled(level->a->device, (int64_t)level->a->rows << level->a->width_bits,
               (ScaledSum){level->a->precision, level->smoother.damping[0] * visit->sign, visit->r,
                           level->weight, NULL, iterate_after(level, 0), visit->skip, level->a->width_bits});
    for (int k = 1; k < sweeps; k++)
        sweep(visit, k, iterate_after(level, k - 1), iterate_after(level, k));
    if (!level->restriction)
        return;
    void *residual = iterate_after(level, sweeps);
    operator_multiply(level->a, &(Product){.alpha = -1,
                                           .beta = visit->sign,
                                           .x = iterate_after(level, sweeps - 1),
                                           .z = visit->r,
                                           .y = residual,
                                           .skip = visit->skip});
    operator_multiply(level->restriction,
                      &(Product){.alpha = 1, .x = residual, .y = level[1].r, .skip = visit->skip});
}

static void ascend(const Visit *visit, void *z) {
    const Level *level = visit->level;
    const int last = level->smoother.sweeps - 1;
    void *x = iterate_after(level, last);
    if (level->prolongation)
        operator_multiply(
            level->prolongation,
            &(Product){.alpha = 1, .beta = 1, .x = level[1].z, .z = x, .y = x, .skip = visit->skip});
    for (int k = last; k >= 0; k--)
        sweep(visit, k, iterate_after(level, k), k > 0 ? iterate_after(level, k - 1) : z);
}

static Visit visit_of(const Hierarchy *hierarchy, int depth, const void *r, const int *skip) {
    const Level *level = &hierarchy->levels[depth];
    const void *input = level->gathering ? level->gathering->r : depth == 0 ? r : level->r;
    return (Visit){level, input, depth == 0 ? hierarchy->sign : 1, skip};
}

static void cycle(const Hierarchy *hierarchy, const void *r, void *z, const int *skip) {
    for (int depth = 0; depth < hierarchy->count; depth++) {
        const Visit visit = visit_of(hierarchy, depth, r, skip);
        if (visit.level->gathering)
            gather_residual(visit.level->gathering, visit.level->r);
        if (!visit.level->inverse)
            descend(&visit);
    }
    for (int depth = hierarchy->count - 1; depth >= 0; depth--) {
        const Visit visit = visit_of(hierarchy, depth, r, skip);
        const GatheredLevel *gathering = visit.level->gathering;
        void *output = gathering ? gathering->z : depth == 0 ? z : visit.level->z;
        if (visit.level->inverse)
            amg_apply_inverse(hierarchy->base.device, (int64_t)visit.level->rows << hierarchy->width_bits,
                              (DenseProduct){hierarchy->precision, visit.level->rows, visit.level->inverse,
                                             visit.sign, visit.r, output, skip, hierarchy->width_bits});
        else
            ascend(&visit, output);
        if (gathering)
            read_correction(gathering, visit.level->z, skip);
    }
}

void hierarchy_cycle(Preconditioner *m, const void *r, void *z, const int *skip) {
    const Hierarchy *hierarchy = (const Hierarchy *)m;
    const Level *finest = hierarchy->levels;
    if (!hierarchy->copies_level_0) {
        cycle(hierarchy, r, z, skip);
        return;
    }
    LevelTransfer transfer = {hierarchy->callers_precision,
                              hierarchy->precision,
                              hierarchy->nodes.slot,
                              hierarchy->row_scales,
                              hierarchy->factor,
                              r,
                              finest->r,
                              skip,
                              hierarchy->width_bits};
    const int64_t entries = (int64_t)hierarchy->callers_rows << hierarchy->width_bits;
    amg_enter_level_0(m->device, entries, transfer);
    cycle(hierarchy, finest->r, finest->z, skip);
    transfer.from = finest->z;
    transfer.to = z;
    amg_leave_level_0(m->device, entries, transfer);
}

static double level_bytes(const Level *level) {
    if (level->inverse)
        return (double)sizeof *level->inverse * level->rows * level->rows;
    const double first_sweep =
        3.0 * (double)(precision_bytes(level->a->precision) << level->a->width_bits) * level->a->rows;
    const double sweeps =
        first_sweep + (2 * level->smoother.sweeps - 1) * operator_product_bytes(level->a, 3);
    if (!level->restriction)
        return sweeps;
    return sweeps + operator_product_bytes(level->a, 2) + operator_product_bytes(level->restriction, 1) +
           operator_product_bytes(level->prolongation, 2);
}

double hierarchy_cycle_bytes(const Hierarchy *hierarchy) {
    const size_t both = precision_bytes(hierarchy->precision) + precision_bytes(hierarchy->callers_precision);
    double bytes = hierarchy->copies_level_0
                       ? 2.0 * (double)(both << hierarchy->width_bits) * hierarchy->callers_rows
                       : 0;
    for (int i = 0; i < hierarchy->count; i++)
        bytes += level_bytes(&hierarchy->levels[i]);
    return bytes;
}
