// Several columns' vectors and states on the device, which advance together. A column starts in the
// workspace, takes a slot here for its iterations, and goes back for whatever follows a halt.
#pragma once

#include "solver/driver/workspace.h"
#include "solver/engines/columns/columns.h"

// The most iterations between two polls. A column that halts leaves its slot idle for the rest of them.
enum { GROUP_BATCH = 16 };

typedef struct {
    State state[MOST_WIDTH];
    LogEntry log[MOST_WIDTH][GROUP_BATCH];
} GroupSnapshot;

typedef struct {
    Workspace *workspace; // whose plan it runs, and which must outlive it
    Engine engine;
    Schedule iteration;
    Graph *graph;
    int batch;
    GroupSnapshot *live, polled; // on the device, and its latest copy
} ColumnGroup;

// Whether the workspace's plan can run in a group.
bool group_suits(const Workspace *workspace);

// With all slots empty, and `batch` iterations between two polls. NULL on failure.
ColumnGroup *group_create(Workspace *workspace, int width_bits, int batch);
void group_destroy(ColumnGroup *group);

// Moves the workspace's vectors and `state`, which has not halted, into an empty slot.
void group_take_in(ColumnGroup *group, int slot, State state);

// Moves the slot's vectors back, and empties it.
void group_hand_back(ColumnGroup *group, int slot);

// Runs a batch of iterations, and waits for `polled`.
bool group_iterate(ColumnGroup *group);
