// Level 0, from the caller's operator.
#include <stdlib.h>

#include "precond/amg/builder.h"
#include "precond/amg/ghost_nodes.h"
#include "precond/amg/symmetrise.h"

// Where so many rows are dominant, a row's sum of magnitudes gives the largest eigenvalue closely.
static const double DOMINANT_SHARE = 0.9;

// From so many nonzeros, a cycle waits on memory, and single precision pays for a copy of the matrix.
enum { SINGLE_FROM_NNZ = 1 << 19 };

// Only CG is sure to bear a cycle that is linear to seven digits.
static void choose_level_0(Builder *builder, const Csr *a) {
    Hierarchy *hierarchy = builder->hierarchy;
    const PreconditionerSetup *setup = builder->setup;
    const CsrFacts *facts = setup->facts;
    const ProblemHints *hints = &setup->hints;
    const Halo *halo = setup->a->halo;
    const int size = (int)most_over_ranks(halo, setup->block_size ? setup->block_size : hints->node_size);
    hierarchy->nodes = nodes_find_on_ranks(builder->device, a, halo, size <= MOST_NODE_SIZE ? size : 0);
    hierarchy->all_nodes = sum_over_ranks(halo, hierarchy->nodes.count);
    hierarchy->lacks_unknowns = !on_every_rank(halo, !hierarchy->nodes.slot);
    hierarchy->symmetric = facts->nearly_symmetric;
    if (!hierarchy->symmetric && setup->shape == SHAPE_ANY)
        hierarchy->row_scales = symmetrising_scales(builder->device, a, halo, &hierarchy->symmetric);
    hierarchy->symmetric &= facts->nearly_symmetric || hierarchy->row_scales;
    const int64_t all_rows = sum_over_ranks(halo, a->rows), all_nnz = sum_over_ranks(halo, a->nnz);
    hierarchy->like_a_laplacian = (double)facts->dominant_rows >= DOMINANT_SHARE * (double)all_rows;
    const bool narrows =
        setup->shape == SHAPE_DEFINITE && all_nnz >= SINGLE_FROM_NNZ && !rows_differ_widely(facts);
    hierarchy->callers_precision = setup->a->precision;
    hierarchy->callers_rows = a->rows;
    hierarchy->precision = narrows ? PRECISION_SINGLE : setup->a->precision;
    hierarchy->levels[0].coarsening.vectors = near_null_of(setup->a, &hierarchy->nodes, hints);
}

// In place, since a captured cycle reads them.
static void renew_row_scales(Device *device, Hierarchy *hierarchy, const Csr *a, const Halo *halo) {
    double *scales = symmetrising_scales(device, a, halo, &hierarchy->symmetric);
    hierarchy->symmetric &= scales != NULL;
    if (scales)
        device_copy(device, hierarchy->row_scales, scales, (size_t)a->rows * sizeof *scales);
    device_free(device, scales);
}

// Uses up `a`. `halo` is that of the nodes, or NULL.
static void form_blocks(Builder *builder, Csr *a, const Halo *halo) {
    Device *device = builder->device;
    Hierarchy *hierarchy = builder->hierarchy;
    const Nodes *nodes = &hierarchy->nodes;
    BlockCsr *blocks = formed_blocks(hierarchy->levels);
    if (halo) {
        map_ghosts(device, a->rows, hierarchy->ghost_column, a->column, a->nnz);
        a->columns = a->rows + halo->ghosts * nodes->size;
    }
    if (nodes->size <= 1) {
        *blocks = (BlockCsr){*a, 1, 1};
        return;
    }
    if (builder->first) {
        *blocks = (BlockCsr){node_pattern(device, a, nodes, INT64_MAX), nodes->size, nodes->size};
        blocks->csr.columns = nodes->count + (halo ? halo->ghosts : 0);
    }
    take_node_values(device, a, nodes, blocks);
}

static void form_first_blocks(Builder *builder, Csr *a) {
    Hierarchy *hierarchy = builder->hierarchy;
    Operator *callers = builder->setup->a;
    Level *level = hierarchy->levels;
    Halo *halo = ghost_nodes_find(callers->halo, &hierarchy->nodes, &hierarchy->ghost_column);
    form_blocks(builder, a, halo);
    place_level(builder, level, halo, NULL);
    hierarchy->copies_level_0 = hierarchy->precision != callers->precision || hierarchy->lacks_unknowns ||
                                hierarchy->row_scales || level->gathering;
    level->a = hierarchy->copies_level_0 ? NULL : callers;
}

void load_level_0(Builder *builder) {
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
        renew_row_scales(device, hierarchy, &a, setup->a->halo);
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
    if (builder->first)
        form_first_blocks(builder, &a);
    else
        form_blocks(builder, &a, formed_halo(level));
    end_stage(builder, level, STAGE_NODES);
}
