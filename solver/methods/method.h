// What a method is made of. It is written once, in these words, and each engine defines them:
//
//   STEP(name)         what happens in one row: axpy, axmy, add, scale, copy, zero, keep, dot, form, norm
//   SCALARS(name)      what follows from the sums, in double: coefficients, breakdowns and stop tests
//   SCHEDULE(name)     a sequence of the following, with no branches
//   PRODUCT(y, x)      y = A x
//   SUMMED_PRODUCT(y, x, w, sums)
//                      the same, and then the sums PRODUCT_DOT = w.y and perhaps PRODUCT_SQUARE = y.y
//   SWEEP(gate, direction, before, step, sum)
//                      a scalar function, the step on every row, and a sum. `before` may run in many threads
//                      at once, so it changes nothing but its State.
//   PRECONDITIONED_SWEEP(gate, direction, before, step, z, r, then, sum)
//                      the same with z = M^-1 r between two steps
//   SUM(after), NO_SUM completes, over all rows, the dots taken since the last sum, and runs `after` once
//
// Rows meet only in products and in sums.
//
// The same text serves complex vectors, where x.y conjugates x. So does `form`, and a product's DOT_ONLY, but
// for a method whose M is of SHAPE_SYMMETRIC.
#pragma once

#include "precond/preconditioner.h"
#include "solver/cgsolve.h"
#include "solver/methods/state.h"

// When a sweep runs. One that completes an iteration must still run once after the halt.
typedef enum { WHILE_RUNNING, UNTIL_SETTLED, ALWAYS } Gate;

PORTABLE bool gate_is_closed(const State *s, Gate gate) {
    return gate == WHILE_RUNNING ? s->status.halt : gate == UNTIL_SETTLED && s->status.settled;
}

// A sweep that runs backward starts on the rows that the cache still holds. Only the fused engine heeds it.
typedef enum { FORWARD, BACKWARD } Direction;

typedef enum { DOT_ONLY, DOT_AND_SQUARE } ProductDots;

typedef struct Engine Engine;
typedef void (*Schedule)(Engine *engine);

// How a method goes on in single precision, where its residual is replaced by the true one now and then.
typedef struct {
    double drop; // of the recurrence's residual, from one replacement to the next
    int extra_vectors;
    Schedule clear;  // of those vectors; may be NULL
    Schedule resume; // keeps the directions, after the correction went into x; NULL to restart
} Replacement;

typedef struct {
    cgsolve_method id;
    const char *name;
    bool needs_symmetry;
    PreconditionerShape shape;
    bool has_basis;
    bool flexible; // M may vary, since the basis also keeps what it gave
    bool logs_lanczos;
    bool residual_swings; // and is worth finishing after a near miss
    VectorId last_vector;
    ScalarId last_scalar;
    unsigned resident_vectors; // those that one iteration hands to the next; 0 if it can't be resident, nor
                               // in a group
    Schedule start, iteration;
    Schedule start_anew; // after a breakdown with no iteration since the start
    Schedule finish;     // forms the correction; may be NULL
    Replacement in_single;
} Method;

PORTABLE bool is_unconjugated(const Method *method) {
    return method->shape == SHAPE_SYMMETRIC;
}

// For what a method is and needs, on any engine. NULL if there is none of that id.
BEGIN_C
const Method *method_of(cgsolve_method id);
END_C

#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wmissing-field-initializers" // g++ objects even to designated ones
#define METHOD(name) static constexpr Method name##_method
#else
#define METHOD(name) static const Method name##_method
#endif
#define SCALARS(name) PORTABLE void name(State *s)

// A method's own ids, counted from 0. One that doesn't fit its array doesn't compile.
#define ID_BELOW(Type, id, count) ((Type)((id) + 0 * sizeof(char[(id) < (count) ? 1 : -1])))
#define OWN_VECTOR(i) ID_BELOW(VectorId, FIRST_OWN_VECTOR + (i), MAX_VECTORS)
#define OWN_SCALAR(i) ID_BELOW(ScalarId, FIRST_OWN_SCALAR + (i), MAX_SCALARS)
#define OWN_SUM(i) ID_BELOW(SumId, i, MAX_SUMS)

// The vectors of the outer steps, beside the true residual in Q. OUTER_ASIDE, made on first use, is where
// the best x waits while the method goes on from a worse one.
static const VectorId OUTER_B = OWN_VECTOR(0), OUTER_X = OWN_VECTOR(1), OUTER_TRIAL = OWN_VECTOR(2),
                      OUTER_ASIDE = OWN_VECTOR(3);

// A step that minimises the residual runs on a method's engine, and needs this one of its own.
static const VectorId DESCENT_DIRECTION = OWN_VECTOR(0);
