// How many iterations a plan will need: from the kind of matrix before it runs, and from its residuals after.
#pragma once

#include "solver/auto/calibration.h"
#include "solver/auto/context.h"

// Nothing so far speaks against it.
bool seems_definite(const SolveContext *context);

bool suits_multigrid(const SolveContext *context);
bool seems_saddle_point(const SolveContext *context);
bool seemed_singular(const SolveContext *context); // to MINRES

// For ILU, that of incomplete factors.
Reduction reduction_of(const SolveContext *context, const Plan *plan);

// What Jacobi is likely to need for the usual digits, from the matrix alone.
double prior_iterations(const SolveContext *context);

// residual[0..iterations] are the attempt's own norms.
Pace measure_pace(const Plan *plan, const double *residual, int64_t iterations, double goal);

// The most iterations to come that a run of `iterations` is evidence for, however level its residual.
double horizon(const SolveContext *context, const Plan *plan, int64_t iterations);

// At its pace, but within the horizon.
double iterations_to_go(const SolveContext *context, const Attempt *attempt);

// What a plan that hasn't run in this solve would need from the best x so far.
double expected_iterations(const SolveContext *context, const Plan *plan);
double iterations_with_complete_factors(const SolveContext *context, Plan plan);
