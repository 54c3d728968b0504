// Boundary values on a square grid, imposed as finite-element codes impose them.
#pragma once

#include "tests/unit/solver/solve_trial.h"

typedef enum {
    BY_PENALTY,      // on the diagonal
    BY_MASS_PENALTY, // times the boundary's mass matrix
    BY_ROW,          // the row is replaced, and its column stays
    BY_ROW_AND_COLUMN,
} Imposition;

typedef struct {
    Imposition how;
    double weight; // of the boundary rows
    double unit;   // of the others
} Boundary;

// Changes a trial on a `size` x `size` grid, keeping its pattern. Boundary values lie between 1 and 2.
void impose_boundary(SolveTrial *trial, int32_t size, Boundary boundary);
