// Takes the systems of a batch that its engine can't solve through an ordinary solver.
#pragma once

#include "solver/api/callbacks.h"
#include "solver/api/context.h"
#include "solver/engines/batch/batch.h"

typedef struct {
    Device *device;
    const Csr *pattern;
    cgsolve_options options; // they point to the next two, and to copies of the hints on the device
    cgsolve_context context; // lends the device
    GivenCallbacks callbacks;
    cgsolve_solver *solver; // made on first use

    // Of the system in hand. The solver's monitors pass their calls on to those of `callers`.
    const cgsolve_options *callers;
    int64_t system;
    bool cancelled;
} OneByOne;

// Copies what `options` point to, since the solver is made later. It is closed whatever the outcome.
void one_by_one_open(OneByOne *single, Device *device, const Csr *pattern, const cgsolve_options *options);
void one_by_one_close(OneByOne *single);

// Drops the solver, with all that it has learnt from earlier systems. The device's error stays.
void one_by_one_forget(OneByOne *single);

// x = x0, with 0 where that is NULL or not finite.
void start_from_guesses(Device *device, const double *x0, double *x, int64_t count);

// A system of a batch. The arrays are on the device.
typedef struct {
    int64_t index;
    const double *values, *b;
    double *x;
} SingleSystem;

// Goes on from x, with the options of `now` that can change, and updates `outcome`. A system that the solver
// refuses keeps its x, and gets a reason if it had none but INTERRUPTED. Returns whether a monitor cancelled.
bool one_by_one_solve(OneByOne *single, const cgsolve_options *now, SingleSystem system,
                      BatchOutcome *outcome);
