// Forms a level's transfers and the next level's values, on the patterns that coarsening.c has found.
#include "precond/amg/builder.h"

// Of the sweep that smooths the prolongation. The textbook's 4/3 is for the true spectral radius, which few
// rows reach.
static const double PROLONGATION_DAMPING = 1.55;

// A transfer of 1 x 1 blocks keeps no pattern where its operator holds the same.
static void open_transfer(Device *device, BlockCsr *transfer, Operator *tiled) {
    if (transfer->csr.row_start)
        block_values_alloc(device, transfer);
    else if (device_ok(device))
        operator_export_csr(tiled, &transfer->csr);
}

static void close_transfer(Builder *builder, const Level *level, BlockCsr *transfer, Halo *columns,
                           Operator **tiled) {
    tile(builder, level, transfer, columns, tiled);
    block_values_free(builder->device, transfer);
    if (is_plain(transfer))
        csr_device_free(builder->device, &transfer->csr);
}

// The operator has only the rank's own rows, and exchanges only the aggregates that those reach.
static void close_shared_prolongation(Builder *builder, Level *level) {
    const Border *border = &level->border;
    BlockCsr own = own_rows(&border->p_rows, &level->coarsening.p);
    if (builder->first)
        renumber_columns(border->reach, border->aggregates, &own.csr);
    tile(builder, level, &own, border->coarse_rows, &level->prolongation);
    if (builder->first)
        renumber_columns(border->aggregates, border->reach, &own.csr);
    block_values_free(builder->device, &level->coarsening.p);
}

// A's columns must number the rows of P.
static void form_ap(Device *device, Level *level) {
    Coarsening *c = &level->coarsening;
    const Border *border = &level->border;
    block_values_alloc(device, &c->ap);
    const BlockCsr own = own_rows(&border->ap_rows, &c->ap);
    renumber_columns(border->nodes, border->sources, &level->blocks.csr);
    multiply_values(device, &level->blocks, &c->p, &own);
    renumber_columns(border->sources, border->nodes, &level->blocks.csr);
}

// A product numbers its columns as its right factor does.
static void form_next_level(Device *device, Level *level) {
    const Coarsening *c = &level->coarsening;
    BlockCsr *next = formed_blocks(level + 1);
    block_values_alloc(device, next);
    renumber_columns(formed_halo(level + 1), level->border.reach, &next->csr);
    multiply_values(device, &c->r, &c->ap, next);
    renumber_columns(level->border.reach, formed_halo(level + 1), &next->csr);
}

// A is freed as soon as A P exists, which is the peak of the set-up's memory.
void form_galerkin_product(Builder *builder, Level *level) {
    Device *device = builder->device;
    Coarsening *c = &level->coarsening;
    const Border *border = &level->border;
    open_transfer(device, &c->p, level->prolongation);
    prolongation_values(device, &level->blocks, c,
                        (Damping){PROLONGATION_DAMPING / builder->largest, builder->matrix.sign,
                                  level->weight, builder->hierarchy->precision});
    ghost_rows_fill(&border->p_rows, &c->p);
    end_stage(builder, level, STAGE_PROLONGATION);
    form_ap(device, level);
    release_values(builder, level);
    ghost_rows_fill(&border->ap_rows, &c->ap);
    end_stage(builder, level, STAGE_AP);
    open_transfer(device, &c->r, level->restriction);
    transpose_values(device, &c->p, &c->r);
    form_next_level(device, level);
    block_values_free(device, &c->ap);
    double *fine_mass = with_ghosts(border->source_rows, builder->matrix.mass, sizeof(double));
    builder->matrix.mass = restrict_mass(device, &c->r, fine_mass);
    device_free(device, fine_mass);
    end_stage(builder, level, STAGE_RAP);
    if (border->nodes)
        close_shared_prolongation(builder, level);
    else
        close_transfer(builder, level, &c->p, NULL, &level->prolongation);
    close_transfer(builder, level, &c->r, border->source_rows, &level->restriction);
}
