// What a plan costs on the device in use. The seconds follow from counts, and are those of a typical machine.
#pragma once

#include "solver/auto/context.h"

// The set-up includes starting an attempt.
typedef struct {
    double setup, iteration;
} Cost;

// `factors` counts for ILU only.
Cost plan_cost(const SolveContext *context, const Plan *plan, FactorisationCost factors);

// An iteration of `width` columns together, and the waits in setting up such a group and passing columns
// through it.
double group_iteration_seconds(const SolveContext *context, const Plan *plan, int width, int node_size);
double grouping_seconds(const SolveContext *context, int64_t columns);

// What a group has to beat: an iteration of one column, whose product may read only one triangle.
double lone_iteration_seconds(const SolveContext *context, const Plan *plan, double matrix_bytes);

// An iteration of CG with Jacobi.
double jacobi_seconds(const SolveContext *context);

// What it stalls the device to judge a running attempt.
double review_seconds(const SolveContext *context);

// Of incomplete factors at an effort, from the size of the matrix alone.
FactorisationCost incomplete_factors_cost(const SolveContext *context, int effort);

// Of ordering the matrix and counting its fill.
double counting_seconds(const SolveContext *context);

Cost attempt_cost(const SolveContext *context, const Attempt *attempt);

// For a matrix that has no solver yet.
Hardware typical_hardware(bool is_gpu, double peak_bandwidth, int64_t nnz);
