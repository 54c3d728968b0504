// Made-up systems and residuals for the rules of the automatic choice. Nothing is solved.
#pragma once

#include "solver/auto/strategy.h"

typedef struct {
    int32_t rows, row_length; // 0 gives 7 entries a row
    int32_t zero_diagonals;
    int64_t longest_row;
    bool symmetric, dominant, balanced, has_near_null;
    bool on_h100;
    double complete_seconds; // what counting the fill finds; 0 for beyond any budget
    bool at_rounding_level;
    cgsolve_reason first_reason; // later attempts stagnate
    cgsolve_method method;
    cgsolve_precond precond;
    cgsolve_precision precision;
    int restart, ilu_effort; // 0 leaves them unset
} Scenario;

// It points into itself, so it can't be copied.
typedef struct {
    Scenario scenario;
    cgsolve_options options;
    CsrFacts facts;
    Attempt attempts[MAX_ATTEMPTS];
    SolveContext context;
} Climb;

// The residual rises by `rise` digits over the first `rising` iterations, and then falls steadily to 1e-8.
typedef struct {
    double iterations; // in all; may be infinite
    double rising, rise;
} Course;

// With one attempt, of the first plan, that has failed at once.
void begin_climb(Climb *c, Scenario s);

// Adds an attempt that has failed at once.
Attempt *add_attempt(Climb *c, Plan plan);

// Runs the last attempt through its reviews, and returns the verdict that ended it: VERDICT_GO_ON if it
// converged.
Verdict follow_course(Climb *c, Course course);
