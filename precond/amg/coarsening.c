// Chooses a level's aggregates, and finds the patterns that follow from them. All ranks choose alike.
#include "precond/amg/builder.h"
#include "precond/amg/product_pattern.h"

// Nodes bring several coarse unknowns each, so on the finest level they get larger aggregates. Further down
// small ones cost little, and save a fifth of the iterations. A block's trace is often of the wrong sign.
static const StrengthRule SCALAR_STRENGTH = {0.3, true};
static const StrengthRule FINEST_NODE_STRENGTH = {0.15, false}, COARSE_NODE_STRENGTH = {0.4, false};

// Beyond these multiples of a level's blocks, in A P or in R A P, smoothing the prolongation costs more than
// it saves. Plain aggregation never adds any.
static const double MOST_FILL_IN_AP = 2, MOST_FILL_IN_RAP = 1.25;

// A level that keeps more of the rows above it isn't worth having.
static const double MOST_ROWS_KEPT = 0.75;

// One rank's part of a product may be so many times denser than the whole may.
enum { MOST_UNEVEN_FILL = 4 };

static void free_patterns(Device *device, Level *level) {
    csr_device_free(device, &level->coarsening.p.csr);
    csr_device_free(device, &level->coarsening.r.csr);
    csr_device_free(device, &level->coarsening.ap.csr);
    ghost_rows_free(device, &level->border.p_rows);
    ghost_rows_free(device, &level->border.ap_rows);
    halo_destroy(level->border.reach);
    halo_destroy(level->border.sources);
    level->border.reach = level->border.sources = NULL;
}

// Returns whether the product, over all ranks, has at most `most_fill` times the level's blocks.
static bool find_product(Device *device, const Level *level, SparseProduct job, double most_fill,
                         Csr *result) {
    const Halo *halo = level->border.nodes;
    const int64_t own = level->blocks.csr.nnz, all = sum_over_ranks(halo, own);
    job.most_nonzeros =
        (int64_t)(most_fill * (double)min64(all, MOST_UNEVEN_FILL * most_over_ranks(halo, own)));
    if (on_every_rank(halo, product_pattern(device, &job, result)) &&
        (double)sum_over_ranks(halo, result->nnz) <= most_fill * (double)all)
        return true;
    csr_device_free(device, result);
    return false;
}

// The rows of P's transpose that belong to the rank's own aggregates, which come first.
static BlockCsr restriction_pattern(Device *device, const Coarsening *c) {
    BlockCsr r = transposed_pattern(device, &c->p);
    if (r.csr.rows > c->aggregates.count && device_ok(device)) {
        r.csr.rows = c->aggregates.count;
        device_download(device, &r.csr.nnz, r.csr.row_start + r.csr.rows, sizeof r.csr.nnz);
    }
    return r;
}

// Finds the patterns of P, R, A P and the next level's R A P, unless they are too dense.
static bool find_patterns(Builder *builder, Level *level, const double *couplings) {
    Device *device = builder->device;
    Coarsening *c = &level->coarsening;
    Border *border = &level->border;
    const int count = c->vectors.count;
    c->p = prolongation_pattern(device, &level->blocks, couplings, c);
    border->sources = halo_with_readers(border->nodes, border->aggregates, &c->p.csr);
    Halo *p_columns = ghost_rows_append(border->sources, border->aggregates, &c->p.csr, &border->p_rows);
    c->ap = (BlockCsr){.height = level->blocks.height, .width = count};
    level[1].blocks = (BlockCsr){.height = count, .width = count};
    renumber_columns(border->nodes, border->sources, &level->blocks.csr);
    bool fits = find_product(device, level,
                             (SparseProduct){level->blocks.csr, c->p.csr, .wanted = c->aggregates.of_row},
                             MOST_FILL_IN_AP, &c->ap.csr);
    renumber_columns(border->sources, border->nodes, &level->blocks.csr);
    if (fits) {
        c->r = restriction_pattern(device, c);
        border->reach = ghost_rows_append(border->sources, p_columns, &c->ap.csr, &border->ap_rows);
        renumber_columns(p_columns, border->reach, &c->p.csr);
        fits = find_product(device, level, (SparseProduct){.left = c->r.csr, .right = c->ap.csr},
                            MOST_FILL_IN_RAP, &level[1].blocks.csr);
    }
    halo_destroy(p_columns);
    if (!fits)
        free_patterns(device, level);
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
    LevelMatrix nodes =
        plain ? builder->matrix : node_couplings(device, &level->blocks, &builder->matrix, translations);
    nodes.halo = level->border.nodes;
    Strength strength = strength_measure(device, &nodes,
                                         plain    ? SCALAR_STRENGTH
                                         : finest ? FINEST_NODE_STRENGTH
                                                  : COARSE_NODE_STRENGTH);
    const bool smooths = builder->hierarchy->symmetric || nearly_symmetric(device, &nodes, &strength);
    end_stage(builder, level, STAGE_STRENGTH);
    level->coarsening.aggregates = aggregates_find(device, &nodes, &strength, &level->border.aggregates);
    level->coarsening.smoothing = !smooths ? SMOOTH_NO_LINKS : plain ? SMOOTH_STRONG_LINKS : SMOOTH_ALL_LINKS;
    level->coarsening.link = strength.link;
    strength.link = NULL;
    strength_free(device, &strength);
    if (!plain)
        device_free_each(device, nodes.mass, nodes.coupled_share);
    end_stage(builder, level, STAGE_AGGREGATION);
    return plain ? NULL : nodes.csr.value;
}

// An aggregate's members on other ranks are among the sources.
static NearNull coarsen_vectors(Device *device, Level *level) {
    Coarsening *c = &level->coarsening;
    const Halo *sources = level->border.sources;
    const int size = level->blocks.height;
    if (!sources || !c->vectors.values)
        return near_null_coarsen(device, c->vectors, level->blocks.csr.rows, size, &c->aggregates,
                                 &c->inverses);
    const int32_t nodes = sources->own + sources->ghosts;
    const NearNull fine = {
        c->vectors.count,
        copy_with_ghosts(sources, c->vectors.values, (size_t)size * c->vectors.count * sizeof(double))};
    const Aggregates members = {c->aggregates.count, device_alloc(device, nodes, sizeof(int32_t))};
    device_copy(device, members.of_row, c->aggregates.of_row, (size_t)sources->own * sizeof(int32_t));
    halo_destroy(fill_ghost_labels(sources, level->border.aggregates, members.of_row));
    const NearNull coarse = near_null_coarsen(device, fine, nodes, size, &members, &c->inverses);
    device_free_each(device, fine.values, members.of_row);
    return coarse;
}

// Gives the rank what P needs of the foreign aggregates, and the next level its place.
static void join_next_level(Builder *builder, Level *level) {
    Coarsening *c = &level->coarsening;
    Border *border = &level->border;
    const int count = c->vectors.count;
    renumber_ghosts(border->aggregates, border->reach, c->aggregates.of_row, level->blocks.csr.columns);
    c->inverses = with_ghosts(border->reach, c->inverses, (size_t)count * count * sizeof(double));
    Csr *next = &level[1].blocks.csr;
    Halo *nodes = halo_of_entries(border->reach, next);
    renumber_columns(border->reach, nodes, next);
    place_level(builder, level + 1, nodes, border->aggregates);
    border->source_rows = halo_of_unknowns(border->sources, level->blocks.height);
    if (!level[1].gathering)
        border->coarse_rows = halo_of_unknowns(border->aggregates, count);
}

bool choose_coarsening(Builder *builder, Level *level) {
    Device *device = builder->device;
    Coarsening *c = &level->coarsening;
    if (builder->hierarchy->count == MAX_LEVELS || !device_ok(device))
        return false;
    double *couplings = aggregate_nodes(builder, level);
    const int64_t coarse_rows = sum_over_ranks(level->border.nodes, c->aggregates.count) * c->vectors.count;
    const bool coarsens = coarse_rows > 0 && (double)coarse_rows <= MOST_ROWS_KEPT * (double)level->all_rows;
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
    level[1].coarsening.vectors = coarsen_vectors(device, level);
    if (level->border.nodes)
        join_next_level(builder, level);
    return device_ok(device);
}

void coarsening_release(Device *device, Level *level) {
    Coarsening *c = &level->coarsening;
    free_patterns(device, level);
    device_free_each(device, c->aggregates.of_row, c->link, c->vectors.values, c->inverses);
    halo_destroy(level->border.aggregates);
    halo_destroy(level->border.coarse_rows);
    halo_destroy(level->border.source_rows);
}
