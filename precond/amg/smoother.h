// l1-Jacobi smoothing (Baker, Falgout, Kolev and Yang). The weights W keep the eigenvalues of W A at or below
// 1, so a smoother is safe without an estimate of them, and better with one.
#pragma once

#include "precond/amg/level_matrix.h"

enum { MAX_SWEEPS = 2 };

// Sweep k is x += damping[k] W (r - A x).
typedef struct {
    int sweeps;
    double damping[MAX_SWEEPS];
} Smoother;

// The sum of each row's magnitudes, allocated on the device.
double *row_magnitudes(Device *device, const Csr *a);

// `magnitudes` are those of the matrix's own rows.
void smoother_weights(Device *device, const LevelMatrix *a, const double *magnitudes, Precision precision,
                      void *weight);

// For a symmetric matrix, `largest` bounds the eigenvalues of W A.
Smoother smoother_of(int sweeps, bool symmetric, double largest);
