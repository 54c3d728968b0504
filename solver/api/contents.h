// What the handles of a matrix and of vectors hold.
#pragma once

#include "matrices/io/formats/formats.h"
#include "matrices/part.h"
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
