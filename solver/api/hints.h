// The import of what a caller knows beyond A: coordinates, near-null vectors and constraints.
#pragma once

#include "solver/driver/solver.h"

// Checks the options' arrays against the solver's matrix, and copies them to solver->hints. A failure is left
// in the device's error.
void import_hints(Solver *solver);
void release_hints(Solver *solver);
