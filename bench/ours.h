// Our solver, driven through the public interface.
#pragma once

#include "bench/sections.h"
#include "solver/cgsolve.h"

enum { WARM_UP_ITERATIONS = 2 };

// After a failure, which goes into the row, the calls here do nothing and give NaN.
typedef struct {
    Bench *bench;
    Problem *problem;
    ResultRow *row;
    cgsolve_options options;
    cgsolve_solver *solver;
    cgsolve_result result; // of the last solve
    double wall_seconds;   // of the last call of cgsolve_solve()
} Ours;

// The defaults, on the GPU, with this method and preconditioner. Unless one is `auto`, there is one attempt.
cgsolve_options fixed_options(const Bench *bench, cgsolve_method method, cgsolve_precond precond);
cgsolve_options jacobi_cg(const Bench *bench);

Ours open_ours(Bench *bench, Problem *problem, ResultRow *row, cgsolve_options options);
void close_ours(Ours *ours);

// Records a failed call and closes the solver.
bool ours_succeeded(Ours *ours, const cgsolve_error *error);

// Solves to 1e-8, or for `most_iterations` unless that is negative. Returns the result's solve_seconds.
double solve_ours(Ours *ours, int64_t most_iterations, cgsolve_memory memory);

// The same on host vectors, and checks the residual that is claimed, and convergence if there is no limit.
double solve_ours_checked(Ours *ours, int64_t most_iterations);

// Gives the solver the problem's values again, from the device. Returns the seconds that it took.
double set_our_values(Ours *ours);

// What one more iteration costs, from solves of two lengths. It follows a solve, whose length is the limit.
double marginal_iteration_seconds(Ours *ours);

cgsolve_engine engine_of(const Ours *ours);
