// Aggregation multigrid as a preconditioner: its life cycle and its description.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "precond/amg/hierarchy.h"
#include "runtime/memory.h"

static const char *const STAGE_NAMES[STAGE_COUNT] = {
    [STAGE_EXPORT] = "CSR",
    [STAGE_NODES] = "nodes",
    [STAGE_SMOOTHER] = "smoothers",
    [STAGE_STRENGTH] = "strength",
    [STAGE_AGGREGATION] = "aggregates",
    [STAGE_PATTERNS] = "patterns",
    [STAGE_PROLONGATION] = "P",
    [STAGE_AP] = "AP",
    [STAGE_RAP] = "RAP",
    [STAGE_TILING] = "tiling",
    [STAGE_INVERSE] = "inverse",
};

__attribute__((format(printf, 2, 3))) static void describe(Preconditioner *m, const char *format, ...) {
    const size_t used = strlen(m->description);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(m->description + used, sizeof m->description - used, format, arguments);
    va_end(arguments);
}

static const char *level_treatment(const Level *level) {
    if (level->prolongation)
        return level->coarsening.smoothing != SMOOTH_NO_LINKS ? "smoothed aggregation" : "plain aggregation";
    return level->inverse ? "dense inverse" : "smoother only";
}

static void describe_levels(Hierarchy *hierarchy) {
    Preconditioner *m = &hierarchy->base;
    int64_t coarse_nnz = 0;
    const NearNull *vectors = &hierarchy->levels[0].coarsening.vectors;
    m->description[0] = '\0';
    if (hierarchy->nodes.size > 1)
        describe(m, "%s nodes of %d unknowns%s\n", grouped(hierarchy->all_nodes).text, hierarchy->nodes.size,
                 hierarchy->lacks_unknowns ? ", some taken out" : "");
    if (vectors->values)
        describe(m, "coarse levels keep %d near-null vectors\n", vectors->count);
    if (hierarchy->row_scales)
        describe(m, "rows are scaled towards symmetry\n");
    describe(m, "level          rows        nonzeros\n");
    for (int i = 0; i < hierarchy->count; i++) {
        const Level *level = &hierarchy->levels[i];
        describe(m, "%5d %13s %15s  %s%s\n", i, grouped(level->all_rows).text, grouped(level->nnz).text,
                 level_treatment(level), level->gathering ? ", whole on every rank from here" : "");
        coarse_nnz += i > 0 ? level->nnz : 0;
    }
    describe(m, "operator complexity %.2f, in %s precision\nset-up in ms:",
             1 + (double)coarse_nnz / (double)max64(1, hierarchy->levels[0].nnz),
             hierarchy->precision == PRECISION_SINGLE ? "single" : "double");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        describe(m, "%s %s %.1f", stage > 0 ? "," : "", STAGE_NAMES[stage], 1e3 * hierarchy->seconds[stage]);
}

static void destroy_hierarchy(Preconditioner *m) {
    hierarchy_release((Hierarchy *)m);
}

static void summarise(Hierarchy *hierarchy, const PreconditionerSetup *setup) {
    Preconditioner *m = &hierarchy->base;
    if (setup->facts->zero_diagonals > setup->facts->empty_rows && hierarchy->count > 1)
        add_warning(setup->warnings,
                    "multigrid can't coarsen rows with a zero on the diagonal; schur or ilu may do better");
    m->bytes_moved = hierarchy_cycle_bytes(hierarchy);
    m->lacks_rotations =
        hierarchy->nodes.size > 1 && hierarchy->count > 1 && !hierarchy->levels[0].coarsening.vectors.values;
    describe_levels(hierarchy);
}

static void update_hierarchy(Preconditioner *m, const PreconditionerSetup *setup) {
    if (hierarchy_update((Hierarchy *)m, setup))
        summarise((Hierarchy *)m, setup);
}

// Smoothing alone would cost more products than it saves, and the engines fuse Jacobi into their own kernels.
static Preconditioner *jacobi_instead(const PreconditionerSetup *setup) {
    Preconditioner *m = jacobi_create(setup);
    if (!m)
        return NULL;
    m->update = NULL; // new values may be worth coarsening
    describe(m, "1 level, operator complexity 1.00: nothing is worth coarsening, so this is Jacobi");
    return m;
}

Preconditioner *amg_create(const PreconditionerSetup *setup) {
    Device *device = setup->a->device;
    Hierarchy *hierarchy = host_zeroed(&device->error, 1, sizeof *hierarchy);
    if (!hierarchy)
        return NULL;
    Preconditioner *m = &hierarchy->base;
    m->device = device;
    m->apply = hierarchy_cycle;
    m->update = update_hierarchy;
    m->for_columns = hierarchy_for_columns;
    m->destroy = destroy_hierarchy;
    m->capturable = true;
    const bool built = hierarchy_build(hierarchy, setup);
    if (!built || (hierarchy->count == 1 && !hierarchy->levels[0].inverse)) {
        preconditioner_destroy(m);
        return built ? jacobi_instead(setup) : NULL;
    }
    summarise(hierarchy, setup);
    return m;
}

int32_t amg_count_nodes(Operator *a, int size) {
    Csr csr = {0};
    Nodes nodes = {0};
    if (size <= MOST_NODE_SIZE && operator_export_csr(a, &csr))
        nodes = nodes_find_on_ranks(a->device, &csr, a->halo, size);
    const int32_t count = nodes.size == size ? nodes.count : 0;
    nodes_free(a->device, &nodes);
    csr_device_free(a->device, &csr);
    return count;
}
