// What follows a halt of the iterations. These are pure functions of what the host has observed.
#pragma once

#include "solver/methods/method.h"

typedef struct {
    const State *state; // with the true residual of the last iterate, unless is_mere_pause()
    const Method *method;
    Halt halt;
    bool cancelled, at_limit, too_slow; // by the monitor; of iterations; for the automatic choice
    bool watching;                      // the halt is one at which a residual near the null space is checked
    int64_t iterations, since_restart;  // of this attempt
    int restarts, strikes;              // a strike is a restart without progress, and they count in a row
    double best_norm;                   // the lowest true residual so far
    double rolled_back_at;              // that norm at the last roll-back; infinite before the first
} Observation;

// A restart goes on from the last iterate, and a roll-back from the best x.
typedef struct {
    enum { ACTION_GO_ON, ACTION_RESTART, ACTION_ROLL_BACK, ACTION_STOP } action;
    cgsolve_reason reason; // for stopping
    int strikes;
} Decision;

// The ways in which a restart differs.
typedef struct {
    bool moves_x;      // the trial becomes the x that is corrected
    bool rescales;     // the residual, to a norm near 1
    bool resumes;      // the method keeps its directions
    bool ends_lanczos; // later coefficients belong to another process
    bool starts_anew;  // it broke down before its first iteration
    double margin;     // the share of the tolerance to aim for from now on
} Restart;

// A pause that only lets the host watch, and must not change the result.
bool is_mere_pause(const Observation *now);

Decision decide(const Observation *now);
Restart choose_restart(const Observation *now);

// Near a least-squares solution: the true residual is taken whenever the recurrence has fallen by this share,
// and the watch ends once it has truly fallen by the second.
#define WATCH_STEP 1e-3
#define WATCH_PROGRESS 1e-2

// The iterations in which it must do so. A small eigenvalue that isn't 0 takes about as many again as came
// before.
static inline int64_t watch_length(int64_t iterations, int64_t rows) {
    return max64(3 * iterations, min64(2 * rows, 1000));
}

// The norm that the recurrence claims for one of its squares.
static inline double unscaled_norm(const State *s, double square) {
    return sqrt(square) / s->scalar[SCALE];
}

// Whether a true residual bears out the recurrence's claim.
static inline bool bears_out(const State *s, double square) {
    return s->norm.residual < 2 * unscaled_norm(s, square);
}
