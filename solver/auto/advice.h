// The automatic choice's rules, in words for the user.
#pragma once

#include "solver/auto/context.h"

// After the last attempt: what to try, or what would be faster.
void write_advice(const SolveContext *context, char *text, size_t size);

typedef struct {
    Plan plan;
    const char *why;
} Suggestion;

// Before any attempt: the plan that `auto` is likely to end with.
Suggestion suggest_plan(const SolveContext *context);
