// One system in the hands of a slot, and what each device must define for course.h to solve it.
//
// All threads of a slot run the same text, and get the same bits from every sum. So they agree on each
// decision without being told. The device defines the words of row.h and method.h, and these:
//
//   SLOT_FUNCTION        how a function is declared
//   FOR_EACH_SHARED(i, count)
//                        a loop that the threads share. A thread gets the same turns in every such loop.
#pragma once

#include "solver/engines/batch/launch.h"
#include "solver/methods/outer.h"

typedef struct {
    const BatchLaunch *launch;
    const void *tiles; // the device's own form of the pattern
    double *work;
    const double *value, *b;
    double *x;     // the caller's, which holds the best so far
    LogEntry *log; // these two may be NULL
    BatchStep *steps;
} BatchSystem;

// Whether this is the one thread that writes what all know.
SLOT_FUNCTION bool leads_slot(void);

// What any thread wrote before it, all may read after it.
SLOT_FUNCTION void slot_barrier(void);

// Each gives all threads the result over all.
SLOT_FUNCTION void slot_sums(double sum[MAX_SUMS]);
SLOT_FUNCTION double slot_largest(double value);
SLOT_FUNCTION bool slot_any(bool holds);

// Makes `scale` times the system's matrix the operator of the iterations.
SLOT_FUNCTION void load_operator(const BatchSystem *system, double scale);

// Starts `method` on R, and iterates until it halts. That leaves CORRECTION, BEST, the log and s->status.
SLOT_FUNCTION void iterate_from_start(const BatchSystem *system, cgsolve_method method, bool anew, State *s);

SLOT_FUNCTION double *slot_vector(const BatchSystem *system, int place) {
    return system->work + place * system->launch->vector_stride;
}

SLOT_FUNCTION double *method_vector(const BatchSystem *system, VectorId id) {
    return slot_vector(system, SLOT_METHOD + id);
}

#define FOR_EACH_OWN_ROW(i) FOR_EACH_SHARED (i, system->launch->rows)
#define FOR_EACH_ENTRY(k, row)                                                                               \
    for (int k = system->launch->row_start[row], end = system->launch->row_start[(row) + 1]; k < end; k++)
