// The first level that is too small to share out. Every rank gets all of it, and builds and runs the levels
// from there on alone, to the same result.
#pragma once

#include "precond/amg/blocks.h"
#include "precond/amg/ghosts.h"

typedef struct {
    Halo *halo;    // of the nodes
    BlockCsr part; // the rows that this rank forms
    Precision precision;
    int32_t rows, first_row; // of the whole, and of this rank's part
    void *r, *z;             // whole
    int32_t read_count;
    int32_t *read; // on the device: the entries of z that the level above reads on this rank
} GatheredLevel;

// Takes over `halo` and `part`, even on failure. The level above reads the rank's own nodes and then, unless
// `read` is NULL, the ghosts of that.
GatheredLevel *gathering_create(Halo *halo, BlockCsr *part, const Halo *read, Precision precision);
void gathering_destroy(GatheredLevel *gathering);

// For a set-up, and collective. The first gives the whole matrix once the part has values. The second uses up
// an array on the device with an item for each of the rank's nodes, and gives one for all.
BlockCsr gather_matrix(const GatheredLevel *gathering);
void *gather_items(const GatheredLevel *gathering, void *items, size_t item_bytes);

// For the cycle. The first is one sum over the ranks, and the second needs no other rank.
void gather_residual(const GatheredLevel *gathering, const void *own_r);
void read_correction(const GatheredLevel *gathering, void *read_z, const int *skip);
