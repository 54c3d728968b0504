// The steps of a set-up, which hierarchy.c takes for one level after the other.
#pragma once

#include "precond/amg/hierarchy.h"

typedef struct {
    Device *device;
    Hierarchy *hierarchy;
    const PreconditionerSetup *setup;
    bool first;         // the coarsening is still to be chosen
    LevelMatrix matrix; // the plain view of the level in hand
    double largest;     // bounds the eigenvalues of its W A
    double stage_start;
} Builder;

// Gives level 0 its values and, in a first set-up, its nodes and its vectors.
void load_level_0(Builder *builder);

// Finds the aggregates and the patterns. Returns whether there is a next level.
bool choose_coarsening(Builder *builder, Level *level);
void coarsening_release(Device *device, Level *level);

// The next level's values, R A P. Releases this level's.
void form_galerkin_product(Builder *builder, Level *level);

// What those steps share.

void end_stage(Builder *builder, const Level *level, SetupStage stage);

// Makes an operator of `a`, or gives its values to the one that there is. `columns` may be NULL.
void tile(Builder *builder, const Level *level, const BlockCsr *a, Halo *columns, Operator **tiled);

void release_values(Builder *builder, Level *level);

// Whether a level of so many rows is inverted, and so the last.
bool is_inverted(const Builder *builder, const Level *level, int64_t all_rows);

// On ranks, once a level has its pattern and its vectors: it stays shared out, or is to be gathered. Takes
// over the halo of its `nodes`. `read` is as for gathering_create().
void place_level(Builder *builder, Level *level, Halo *nodes, const Halo *read);

// The rows of a level whose values this process forms, and the halo of their nodes.
static inline BlockCsr *formed_blocks(Level *level) {
    return level->gathering ? &level->gathering->part : &level->blocks;
}

static inline const Halo *formed_halo(const Level *level) {
    return level->gathering ? level->gathering->halo : level->border.nodes;
}
