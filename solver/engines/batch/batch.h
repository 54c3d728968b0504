// The batch engine: many small systems with one pattern, each solved from start to finish by one block of a
// single launch, or by one of the CPU's threads.
//
// It runs CG or BiCGSTAB with a diagonal M, in double. A system's bits depend only on that system and on the
// kind of device. Failures go to the device's error, as usual.
#pragma once

#include "matrices/csr.h"
#include "solver/cgsolve.h"

BEGIN_C

typedef struct BatchEngine BatchEngine;

// All arrays are on the device, and hold one system after the other.
typedef struct {
    int64_t count;
    const double *values; // in the pattern's order
    int64_t value_stride; // from one system's to the next's; 0 where all share them
    const double *b;      // must not overlap x
    const double *x0;     // may be NULL (zero) or x. It gives way to 0 if its relative residual isn't finite.
    double *x;            // gets the best finite x, whose residual is never above the first guess's

    // AUTO takes CG for symmetric values with a diagonal of one sign, and BiCGSTAB for others and after CG
    // has failed. CG by name runs on whatever it is given.
    cgsolve_method method;

    // M^-1 is the first of these that is set: a vector for all systems, a constant, or the inverse of each
    // system's own diagonal. With none set, there is no preconditioner.
    const double *inverse_diagonal;
    double uniform;
    bool jacobi;

    double tol, atol;
    int64_t max_iterations; // of each system, from 0

    // The steps that each system has room to log, or 0 for no log. One that fills it ends as at
    // max_iterations. A step of room takes at most 40 bytes on the device.
    int32_t log_room;
} BatchJob;

typedef struct {
    cgsolve_reason reason; // never INTERRUPTED
    cgsolve_method method; // the last one used
    int32_t restarts;
    // Two flags, so wide that no padding is left unwritten on a GPU.
    int16_t at_rounding_level; // it stagnated where rounding leaves no method much to gain
    int16_t
        needs_settling; // boundary rows would hide the others' residual, so it stagnated without iterating
    int64_t iterations;
    double residual; // |b - Ax| for the x returned. NaN, with x = 0, where the values or |b| aren't finite.
    double b_norm;
} BatchOutcome;

// An entry of a system's history, in the caller's scale. Step 0 is the first guess.
typedef struct {
    double residual;      // the method's own norm
    double true_residual; // at step 0, at each restart and at the last step; otherwise NaN
    float alpha, beta;    // CG's Lanczos coefficients, with a beta of 0 at a restart; otherwise 0
} BatchStep;

// The iterations that a system gets here, where an ordinary solve can take it further.
static inline int64_t batch_trial_iterations(int64_t rows) {
    return max64(1000, 10 * rows);
}

// False where no pattern of this size fits. It spares fetching a pattern, but only creating an engine is
// sure.
bool batch_may_fit(const Device *device, int64_t rows, int64_t nnz);

// `pattern` is square, sorted and on the device. It is copied, and its values are not read. Returns NULL,
// with no error, where it doesn't fit one block.
BatchEngine *batch_engine_create(Device *device, const Csr *pattern);
void batch_engine_destroy(BatchEngine *engine);

// So many systems keep the device busy, for some milliseconds if they converge quickly. A run can't be
// interrupted, so a caller with a monitor should give it no more.
int64_t batch_engine_group(const BatchEngine *engine);

// Solves, and waits. Returns an outcome for each system, on the host and valid until the next run, or NULL on
// failure. The engine keeps its memory, so a run allocates only if it needs more than any before it.
const BatchOutcome *batch_engine_run(BatchEngine *engine, const BatchJob *job);

// Fetches the log of the last run, which had one, in one copy: iterations + 1 steps for each system in turn,
// with no gaps. They are on the host and valid until the next fetch. NULL on failure.
const BatchStep *batch_engine_steps(BatchEngine *engine);

// An outcome, as a monitor is told of it.
cgsolve_progress batch_progress(const cgsolve_options *options, const BatchOutcome *outcome, int64_t system);

END_C
