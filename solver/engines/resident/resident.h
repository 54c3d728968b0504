// The resident engine: many iterations inside one kernel, with the matrix and the vectors held on the chip.
#pragma once

#include "solver/engines/engine.h"

BEGIN_C

typedef struct Resident Resident;

// NULL, with no error, where the engine's system, preconditioner or method doesn't suit it, or the card
// won't run all its blocks at once.
Resident *resident_create(const Engine *engine, const Method *method);
void resident_destroy(Resident *resident);

// Queues up to `count` iterations. They start from the engine's vectors and state, and leave them as the
// fused engine would.
void resident_iterate(Resident *resident, const Engine *engine, int count);

END_C
