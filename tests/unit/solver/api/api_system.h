// A system in a caller's own arrays, for tests of the public calls.
#pragma once

#include "solver/cgsolve.h"
#include "tests/unit/test.h"

enum { API_MOST_SIDE = 14, API_MOST_ROWS = API_MOST_SIDE * API_MOST_SIDE };

typedef struct {
    cgsolve_sparse a;
    int32_t row[5 * API_MOST_ROWS], column[5 * API_MOST_ROWS];
    double values[5 * API_MOST_ROWS], b[API_MOST_ROWS], x[API_MOST_ROWS];
} ApiSystem;

// A definite five-point grid as unsorted COO, with a random b and x of NaN.
void api_make_system(ApiSystem *system, int side);
void api_scale_values(ApiSystem *system, double factor);

// |b - Ax| / |b|, without the library's help.
double api_residual(const ApiSystem *system);

// The defaults, on the kind of device that the test has.
cgsolve_options api_options(const Device *device);

// Solves from zero, and fails the test unless x is right.
cgsolve_result api_check_solves(cgsolve_solver *solver, ApiSystem *system);

// Each needs a cgsolve_error named `error`.
#define CHECK_OK(call) CHECK_THAT((call) == CGSOLVE_OK, "%s: %s", #call, error.message)
#define CHECK_FAILS(call, wanted, words)                                                                     \
    CHECK_THAT((call) == (wanted) && error.status == (wanted) && strstr(error.message, words),               \
               "wanted \"%s\", got status %d: %s", words, error.status, error.message)
