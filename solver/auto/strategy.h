// Which attempt comes first, which next, and when to give one up. Decided from residuals and counts alone.
#pragma once

#include "matrices/inspect.h"
#include "precond/factorisation.h"
#include "solver/cgsolve.h"

enum { MAX_ATTEMPTS = 12, MOST_ILU_EFFORT = 3 };

// Nothing in it is AUTO.
typedef struct {
    cgsolve_method method;
    cgsolve_precond precond;
    cgsolve_precision precision;
    int restart, ilu_effort; // 0 where they don't apply
} Plan;

typedef struct {
    Plan plan;
    cgsolve_engine engine;
    cgsolve_reason reason;
    bool at_rounding_level; // it stagnated where the precision allows little better
    bool kept_factors;      // from an earlier solve
    bool seems_singular;    // MINRES came to a least-squares solution, and no further
    bool diagonal_precond;  // whichever was asked for
    int restarts;
    int64_t iterations;
    int64_t lanczos_steps;    // the first iterations, whose coefficients describe the matrix
    double relative_residual; // the true one, over |b|
    double setup_seconds, solve_seconds;
    char description[2048];
} Attempt;

// A solve starts from the plan that last succeeded, so attempts[0] need not be first_plan().
typedef struct {
    const cgsolve_options *options;
    const CsrFacts *facts;
    int64_t rows, nnz;
    const Attempt *attempts;
    int attempt_count;
    const Plan *factored;                     // whose factorisation the solver holds; may be NULL
    const FactorisationReport *factorisation; // of that one
} SolveContext;

Plan first_plan(const SolveContext *context);

// The same, for a solver that may have been used before.
Plan opening_plan(const SolveContext *context);

// What to try after the last attempt, if anything.
bool next_plan(const SolveContext *context, Plan *next);

// The iteration count, above `iterations`, at which a running attempt is next reviewed.
int64_t next_review(const Plan *plan, int64_t rows, int64_t iterations);

// Whether to give up the last attempt, which is still running. residual[0..iterations] are its own norms.
bool getting_nowhere(const SolveContext *context, const double *residual, int64_t iterations, double goal);

// Whether the matrix is large and looks like a diffusion problem.
bool suits_multigrid(const SolveContext *context);

// After the last attempt: what to try, or what would be faster.
void write_advice(const SolveContext *context, char *text, size_t size);
