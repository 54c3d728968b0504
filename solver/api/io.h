// The handle of a matrix that was read.
#pragma once

#include "matrices/inspect.h"
#include "matrices/io/formats/formats.h"
#include "runtime/ranks/ranks.h"
#include "solver/cgsolve.h"

struct cgsolve_vectors {
    Dense dense;
    bool ambiguous;
    Warnings warnings;
};

struct cgsolve_matrix {
    CsrPart part;        // all of it, without ranks
    Ranks *ranks;        // may be NULL; held until the matrix is destroyed
    Content content;     // but for the matrix
    cgsolve_vectors rhs; // borrows the content's
    Warnings warnings;
};

// The whole matrix's. Collective, where it has ranks.
bool inspect_matrix(const cgsolve_matrix *matrix, int threads, CsrFacts *facts, Error *error);
