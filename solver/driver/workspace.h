// All that one plan needs on the device: its preconditioner, its vectors and its way to iterate.
#pragma once

#include "solver/auto/strategy.h"
#include "solver/engines/basis.h"
#include "solver/engines/resident/resident.h"

// The most iterations between two looks of the host.
enum { MAX_BATCH = 2048 };

typedef struct {
    PreconditionerShape shape;
    int vectors;
    Schedule start, start_anew, resume, iteration, finish;
    Schedule clear_path; // a method that has it takes one more vector in single precision
} Method;

typedef struct {
    Plan plan;
    const Method *method;
    Engine engine;
    Resident *resident;
    Graph *graph;
    int graph_revision; // of the operator
    int batch;          // iterations between two looks
    int log_size;       // a power of two that holds a batch
    double setup_seconds;
} Stage;

// `outer` is the engine of the outer steps. The stage shares its state, its scratch and, in double, its Q.
// `setup` has all but the shape and the effort. NULL on failure.
Stage *stage_create(const Plan *plan, const Engine *outer, PreconditionerSetup setup, bool may_be_resident);
void stage_destroy(Stage *stage);

// Brings the graph up to date after the operator's values changed.
void stage_refresh(Stage *stage);

// Queues a batch of iterations. At most `wanted` of them will do anything.
void stage_iterate(Stage *stage, int64_t wanted);

cgsolve_engine stage_engine(const Stage *stage);
