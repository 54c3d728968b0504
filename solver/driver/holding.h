// How a solve holds its matrix: in which numbering, and in which tiles.
#pragma once

#include "matrices/inspect.h"
#include "matrices/renumbering.h"
#include "solver/cgsolve.h"
#include "spmv/operator.h"

BEGIN_C

// Renumbers `a`, which is on the device, if these options allow it and it pays.
Renumbering renumber_for_solves(Device *device, Csr *a, const CsrFacts *facts,
                                const cgsolve_options *options);

OperatorOptions tiling_for_solves(const CsrFacts *facts, const cgsolve_options *options);

END_C
