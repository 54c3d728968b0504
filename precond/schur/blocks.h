// A saddle point's blocks, wherever its constraints lie:  A = [F G; B C].
#pragma once

#include "precond/preconditioner.h"

// Within each block the rows keep their order. The arrays are on the device.
typedef struct {
    int32_t leading, constraints; // how many rows each has
    int32_t *place;               // of each row of A, when the leading rows come first
    int32_t *row;                 // of A, for each place
} SaddleSplit;

// Takes the hints' constraints, or else the rows with a zero diagonal. Fails where a block would be empty.
SaddleSplit saddle_split_find(const PreconditionerSetup *setup);
void saddle_split_free(Device *device, SaddleSplit *split);

// The patterns depend on that of `a` alone. Each is zeroed on failure.
Csr leading_block(Device *device, const Csr *a, const SaddleSplit *split);  // F
Csr gradient_block(Device *device, const Csr *a, const SaddleSplit *split); // G

// L = B D^-1 G - C, where D is the diagonal of F. It is zeroed, with no error, where it would be too dense.
Csr constraint_laplacian(Device *device, const Csr *a, const SaddleSplit *split);

// Its diagonal, with `stand_in` for each zero.
double *constraint_diagonal(Device *device, const Csr *a, const SaddleSplit *split, double stand_in);

// The leading rows of so many columns.
double *leading_rows_of(Device *device, const double *columns, int32_t count, const SaddleSplit *split);
