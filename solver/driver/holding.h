// How a solve holds its matrix: on which ranks, in which numbering, and in which tiles.
#pragma once

#include "matrices/inspect.h"
#include "matrices/redistribution.h"
#include "matrices/renumbering.h"
#include "solver/cgsolve.h"
#include "spmv/operator.h"

BEGIN_C

// Moves the rows of `a`, which is on the device, to other ranks, if these options allow it and it pays.
Redistribution redistribute_for_solves(Device *device, Csr *a, Halo **halo, const cgsolve_options *options);

// Renumbers `a`, which is on the device, if these options allow it and it pays.
Renumbering renumber_for_solves(Device *device, Csr *a, const CsrFacts *facts,
                                const cgsolve_options *options);

// The same, whatever the matrix's size and whether or not it pays.
Renumbering renumber_regardless(Device *device, Csr *a, const cgsolve_options *options);

// Renumbering never pays for a matrix with fewer nonzeros or rows than these.
typedef struct {
    int64_t nnz, rows;
} RenumberingFloor;

RenumberingFloor renumbering_floor(const Device *device);

OperatorOptions tiling_for_solves(const CsrFacts *facts, const cgsolve_options *options);

END_C
