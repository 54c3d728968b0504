// Solves through the public calls on every engine, with results checked without the library's help.
#pragma once

#include "matrices/csr.h"
#include "solver/cgsolve.h"
#include "tests/unit/test.h"

BEGIN_C

typedef struct {
    Csr a;
    double *b, *x;
    cgsolve_solver *solver;
    double tol, atol; // the solver's
    cgsolve_result result;
    cgsolve_attempt last;
    cgsolve_history history;
} SolveTrial;

// Fills in Jacobi on the device's engine number `index`. Returns false past the last.
bool engine_options(const Device *device, int index, cgsolve_options *options);

#define FOR_EACH_ENGINE(options)                                                                             \
    for (int engine_index = 0; engine_options(device, engine_index, &(options)); engine_index++)

// Uses up `a`, and draws b from [0, 1). The vectors are complex if `a` is.
SolveTrial solve_trial_open(Csr a);
void solve_trial_close(SolveTrial *trial);

// With a new solver, or with the last one. The call must work, x must be finite, and the residual that it
// reports must be x's own, as must a success, in quadruple precision. Returns the reason.
cgsolve_reason solve_trial_run(SolveTrial *trial, const cgsolve_options *options);
cgsolve_reason solve_trial_again(SolveTrial *trial, const double *x0);

// Those checks of x and the result, by themselves.
void check_reported_residual(const SolveTrial *trial);

// Gives the solver the present values of `a`.
cgsolve_status solve_trial_set_values(SolveTrial *trial, cgsolve_error *error);

// Whether one of the solver's warnings has these words.
bool solve_trial_warns(const SolveTrial *trial, const char *words);

// The largest error of x against Gaussian elimination, over the largest entry.
double solve_trial_error(const SolveTrial *trial);

// As the public calls take it.
cgsolve_sparse public_view(const Csr *a);

END_C
