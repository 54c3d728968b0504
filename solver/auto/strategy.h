// Which attempt comes first, which next, and when to leave one. Decided from residuals and counts alone.
#pragma once

#include "solver/auto/candidates.h"

// first_plan(), for a solver that may have been used before.
Plan opening_plan(const SolveContext *context);

// What to try after the last attempt, if anything.
bool next_plan(const SolveContext *context, Plan *next);

// Whether the fill of a factorisation should be counted before next_plan() is asked.
bool counts_before_next_plan(const SolveContext *context, Plan *counted);

// The next two are about the last attempt, which is still running. It counts as overtaken meanwhile.

// The count of its iterations at which it is next reviewed.
int64_t next_review(const SolveContext *context);

typedef enum {
    VERDICT_GO_ON,
    VERDICT_COUNT_FILL, // of the plan's factorisation, and then review again
    VERDICT_OVERTAKEN,  // by the plan, which would finish sooner
    VERDICT_HOPELESS,
} Verdict;

typedef struct {
    Verdict verdict;
    Plan plan;
} Review;

Review review_attempt(const SolveContext *context);
