// The scalars of a solve. They live on the device, where the methods decide everything; the host only polls.
#pragma once

#include <math.h>

#include "runtime/portable.h"

#ifndef __cplusplus
#pragma GCC diagnostic error "-Wenum-conversion" // as in C++, so that the three kinds of id can't be swapped
#endif

// Every method solves A d = r for a correction d to the best x, with r scaled to a norm near 1.
// BEST holds the d of the lowest residual, and Q is scratch between iterations.
typedef enum { NO_VECTOR = -1, CORRECTION, R, BEST, Q, FIRST_OWN_VECTOR, MAX_VECTORS = 9 } VectorId;
typedef enum ScalarId { SCALE, UNSCALE, FIRST_OWN_SCALAR, MAX_SCALARS = 19 } ScalarId;
typedef enum { PRODUCT_DOT, PRODUCT_SQUARE, MAX_SUMS = 3 } SumId;

// Why the iterations stopped. The host decides what follows.
typedef enum {
    HALT_NONE,
    HALT_GOAL,    // the recurrence meets the tolerance
    HALT_PAUSE,   // the host asked for it
    HALT_REPLACE, // the recurrence has fallen as far as its precision can be trusted
    HALT_CYCLE,   // GMRES has filled its basis
    HALT_BREAKDOWN,
    HALT_INDEFINITE,
    HALT_DIVERGED,
    HALT_NOT_FINITE,
} Halt;

// Where the iteration stands. Squares, here and below, are of residual norms in the recurrence's scale.
typedef struct {
    int halt;      // a Halt
    int settled;   // the halting iteration is complete
    int near_null; // A nearly annihilates the residual, as at a least-squares solution
    int keep_now;  // the correction is the best so far
    int64_t iteration;
    double squared_residual, squared_best;
    double squared_floor; // where the recurrence's residual is next replaced
} IterationStatus;

// When to halt. The host sets all but the last two, which the outer steps derive.
typedef struct {
    int64_t pause_at;
    double tol, atol;
    double margin;        // the recurrence aims for this share of the tolerance
    double squared_drop;  // from the true residual, or from CG's peak since, to the floor
    double squared_watch; // while near_null is set, the method pauses below this
    double squared_goal, squared_ceiling;
} StopTests;

// What the outer steps measure: b, a trial x, its true residual, and that of the x being corrected.
typedef struct {
    double b, x, residual, base;
} Norms;

typedef struct {
    double squared_residual;
    float alpha, beta; // CG's Lanczos coefficients
} LogEntry;

// GMRES's small dense arrays, all on the device.
typedef struct {
    int restart, column;
    void *weights[2];           // one for each Gram-Schmidt pass, in the working precision
    void *triangle;             // the rotated Hessenberg matrix, with columns of `restart` Scalars
    void *cosine, *rotated_rhs; // Scalars
    double *sine;
} Hessenberg;

typedef struct {
    IterationStatus status;
    double sum[2 * MAX_SUMS]; // complex ones come in pairs
    double scalar[MAX_SCALARS];
    StopTests stop;
    Norms norm;
    Precision precision;   // the working one, of the method's vectors
    bool unconjugated;     // the method's bilinear form is x'y, even for complex vectors
    double uniform;        // a diagonal preconditioner's constant
    double operator_scale; // the power of two that the method's operator is A times
    LogEntry *log;         // a ring, or NULL
    int64_t log_mask;
    Hessenberg hessenberg;
    double imaginary[MAX_SCALARS]; // last, since real engines leave it out
} State;

PORTABLE bool is_finite(double value) {
    return fabs(value) <= DBL_MAX;
}

PORTABLE double residual_goal(const State *s) {
    return fmax(s->stop.tol * s->norm.b, s->stop.atol);
}
