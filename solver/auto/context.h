// What the automatic choice decides from: options, counts and residuals, and never a clock.
#pragma once

#include "matrices/inspect.h"
#include "precond/factorisation.h"
#include "solver/cgsolve.h"

enum { MAX_ATTEMPTS = 12, MOST_ILU_EFFORT = 3, MOST_PRECONDS = 16 };

// Nothing in it is AUTO.
typedef struct {
    cgsolve_method method;
    cgsolve_precond precond;
    cgsolve_precision precision;
    int restart, ilu_effort; // 0 where they don't apply
} Plan;

// What an attempt's residuals promise. A digit is a tenfold fall.
typedef struct {
    double digits, digits_left; // to the goal: from the first residual, and from the lowest
    double to_go;               // iterations, at the recent rate; infinite where the residual isn't falling
    double per_digit;           // iterations, at the slower of that rate and the whole attempt's
} Pace;

enum { USUAL_DIGITS = 8 };

static const Pace UNKNOWN_PACE = {USUAL_DIGITS, USUAL_DIGITS, INFINITY, INFINITY};

typedef struct {
    Plan plan;
    cgsolve_engine engine;
    cgsolve_reason reason;
    bool overtaken;         // it was left only because another plan promised to finish sooner
    bool at_rounding_level; // it stagnated where the precision allows little better
    bool kept_factors;      // from an earlier solve
    bool set_up;            // its preconditioner was made or updated for it
    bool stale;             // its preconditioner was built for earlier values, and may be built again
    bool seems_singular;    // MINRES came to a least-squares solution, and no further
    bool diagonal_precond;  // whichever was asked for
    int restarts;
    int width; // the columns that could advance at once
    int64_t iterations;
    int64_t lanczos_steps; // the first iterations, whose coefficients describe the matrix
    Pace pace;
    FactorisationCost factors; // ILU: what this attempt's factors cost it
    double counting_cost;      // in the same seconds: of counting the fill during it, or just after
    double relative_residual;  // the true one, over |b|
    double setup_seconds, solve_seconds;
    char description[2048];
} Attempt;

// The thread count is left out, so that the CPU gives the same bits for any.
typedef struct {
    bool is_gpu;
    double peak_bandwidth; // of a GPU, in bytes a second
    bool resident;         // CG and BiCGSTAB with a diagonal M run inside one kernel
    int other_ranks;       // each with such a device, and an equal share of the rows
} Hardware;

// What a solver has learnt so far. Starts zeroed.
typedef struct {
    int64_t solves, value_changes;
    double per_digit[MOST_PRECONDS]; // iterations, when each preconditioner was last used; 0 if never
    bool unavailable[MOST_PRECONDS]; // it couldn't be built
    bool fill_counted;
    FactorisationCost complete; // of a complete factorisation; zeros where it couldn't be counted
} Experience;

// Of a matrix whose rows and columns sum to zero, where no x fits b. Zeros otherwise.
typedef struct {
    Complex mean;          // of b
    double least_residual; // that any x can have
} NetSource;

// A solve starts from the plan that last succeeded, so attempts[0] need not be first_plan().
typedef struct {
    const cgsolve_options *options;
    const CsrFacts *facts;
    int64_t rows, nnz;
    const Attempt *attempts;
    int attempt_count;
    const Plan *factored;                     // whose factorisation the solver holds; may be NULL
    const FactorisationReport *factorisation; // of that one
    double factorisation_allowance;           // seconds that are left of the factorisations' budget
    Hardware hardware;
    bool matrix_free;
    bool has_near_null, has_constraints; // the caller's hints; coordinates count as the first
    bool lacks_rotations;                // the preconditioner in use would be stronger with coordinates
    Experience experience;
    int64_t columns_to_come; // in this call, after the present one
    double fresh_per_digit;  // of a stale preconditioner, when it was new; 0 if unknown
    NetSource net_source;
} SolveContext;

static inline const Attempt *last_attempt_of(const SolveContext *context) {
    return &context->attempts[context->attempt_count - 1];
}

// Of each attempt, where the caller sets none.
static inline int64_t default_iteration_limit(int64_t rows) {
    return max64(20000, 2 * rows);
}

// A solver counts on as many more solves as it has done, or as the call still holds.
static inline int64_t later_solves(const SolveContext *context) {
    return max64(context->experience.solves, context->columns_to_come);
}

// With complex vectors, these work on each part in turn.
static inline bool needs_real_values(cgsolve_precond precond) {
    return precond == CGSOLVE_PRECOND_AMG || precond == CGSOLVE_PRECOND_SCHUR;
}

// One that takes a set-up worth thinking about, and in return needs few iterations.
static inline bool is_strong(cgsolve_precond precond) {
    return precond != CGSOLVE_PRECOND_NONE && precond != CGSOLVE_PRECOND_JACOBI &&
           precond != CGSOLVE_PRECOND_BLOCK_JACOBI;
}
