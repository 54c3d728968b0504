// Gives one rank's rows, which come with global columns, the numbers of their halo.
//
// The import first sees numbers in the global order, so that rows which were sorted still are. Afterwards the
// few rows that begin with ghosts are turned round.
#pragma once

#include "matrices/halo.h"
#include "solver/cgsolve.h"

BEGIN_C

// Collective. Checks the columns of `input`, and writes them to the device's `column` in the first of those
// two numberings. NULL on failure.
Halo *find_ghost_columns(Device *device, const cgsolve_sparse *input, int32_t *column);

// In a row, so many ghosts trade places with the rank's own columns that follow them.
typedef struct {
    int64_t start;
    int32_t ghosts, own;
} RowTurn;

typedef struct {
    RowTurn *turns; // on the device
    int32_t count;
} RowTurns;

// Takes a canonical matrix from the first numbering to the halo's, and new values in its order likewise.
RowTurns put_ghosts_last(Device *device, const Halo *halo, Csr *a);
void turn_values(Device *device, RowTurns turns, Csr values); // which has no pattern

END_C
