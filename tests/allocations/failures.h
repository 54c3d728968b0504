// Runs a scenario again and again, with each of its allocations failing in turn.
#pragma once

#include "tests/allocations/ledger.h"
#include "tests/unit/solver/api/api_system.h"

// What the scenarios work on.
extern ApiSystem grid;
extern cgsolve_options options;
extern cgsolve_error error;
extern char trial[256]; // names the present run

// Makes a grid of that side, and options with a loose tolerance.
void start(const Device *device, int side);

// Fails the test for any other error.
bool ran_out(cgsolve_status status);

// Only one allocation fails, so a call that ran out of memory must work the second time.
#define INSIST(call) CHECK_THAT(!ran_out(call) || !ran_out(call), "%s: %s failed twice", trial, #call)

// No run may leak.
void fail_each_allocation(const char *name, Place place, void (*scenario)(void));
void fail_everywhere(const Device *device, const char *name, void (*scenario)(void));
