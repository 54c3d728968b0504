// Converts a matrix as a solver would, for the calls that time or describe that.
#pragma once

#include "solver/api/import.h"
#include "solver/driver/holding.h"

BEGIN_C

typedef struct {
    Operator *op;            // NULL on failure
    Renumbering renumbering; // as the solver's
    double seconds;          // from the moment that the device is idle until it is so again
    double renumber_seconds; // a part of that, where the stages are timed
} HeldMatrix;

typedef struct {
    const CsrFacts *facts;
    const cgsolve_options *options; // in double or single precision
    bool timed;                     // measure the stages, which makes the host wait after each
    Csr *renumbered;                // may be NULL; gets a copy on the host if the matrix is renumbered
} HoldingRequest;

// As import_for_vectors(), but it refuses complex values in single precision.
Import *import_for_products(Device *device, const cgsolve_sparse *input, const cgsolve_options *options,
                            Csr *a);

// Uses up `a`, which is on the device and may have any shape.
HeldMatrix hold_matrix(Device *device, Csr *a, HoldingRequest request);
void held_matrix_free(Device *device, HeldMatrix *held);

cgsolve_layout layout_of(const Operator *op, const Renumbering *renumbering);

END_C
