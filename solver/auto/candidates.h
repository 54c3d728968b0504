// The plans that could follow, each with its price. `auto`, the advice and `info` all choose from these.
#pragma once

#include "solver/auto/cost.h"

typedef struct {
    Plan plan;
    Cost cost;
    double iterations;
    bool goes_back; // to a plan that was overtaken
    bool uncounted; // a factorisation whose fill isn't known yet
} Candidate;

enum { MOST_CANDIDATES = MAX_ATTEMPTS + 8 };

typedef struct {
    Candidate item[MOST_CANDIDATES];
    int count;
} Candidates;

// CG or BiCGSTAB with Jacobi, but for what the options fix.
Plan first_plan(const SolveContext *context);

Plan plan_with_method(const SolveContext *context, Plan plan, cgsolve_method method);

// With the restart as the options or `restart` say, and as the matrix allows.
Plan plan_with_restart(const SolveContext *context, Plan plan, int restart);

// With a method whose residual can't grow, where the options allow one; or unchanged.
Plan steadier_plan(const SolveContext *context, Plan plan);

bool was_tried(const SolveContext *context, const Plan *plan);
bool precond_was_tried(const SolveContext *context, cgsolve_precond precond);

// What the options allow after the last attempt, or in place of the first plan if there was none.
Candidates list_candidates(const SolveContext *context);

// Its set-up, this solve, and the later ones that the solver counts on.
double candidate_seconds(const SolveContext *context, const Candidate *candidate);

// The same for staying with the last attempt.
double staying_seconds(const SolveContext *context);

// NULL if there is none.
const Candidate *cheapest(const SolveContext *context, const Candidates *candidates);
