// All that one plan needs on the device: its vectors, and its graph or resident kernel.
#pragma once

#include "solver/auto/context.h"
#include "solver/engines/basis.h"
#include "solver/engines/resident/resident.h"

// The most iterations between two polls.
enum { MAX_BATCH = 2048 };

typedef struct {
    const Method *method;
    Engine engine;
    Resident *resident;
    Graph *graph;
    int graph_revision; // of the operator and the preconditioner
    int batch;          // iterations between two polls
    int log_size;       // a power of two that holds a batch
} Workspace;

// `outer` is the engine of the outer steps. The workspace shares its state, its scratch and, in double, its
// Q. It overwrites all three, and borrows `a` and `m`. NULL on failure, an earlier one included.
Workspace *workspace_create(const Plan *plan, const Engine *outer, Operator *a, Preconditioner *m,
                            bool may_be_resident);
void workspace_destroy(Workspace *workspace);

// A state in which every gate is closed.
State workspace_halted_state(const Workspace *workspace);

// Closes them in a state on the device, and leaves the rest of it.
void close_gates(Device *device, State *state);

// Brings the graph up to date after the operator's values changed.
void workspace_refresh(Workspace *workspace);

// Queues a batch of iterations. At most `wanted` of them will do anything.
void workspace_iterate(Workspace *workspace, int64_t wanted);
