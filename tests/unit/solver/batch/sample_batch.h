// A batch in host arrays, and the checks that every outcome must pass.
#pragma once

#include "matrices/csr.h"
#include "tests/unit/solver/api/api_system.h"

typedef struct {
    Csr pattern; // its values are unset
    int64_t count;
    double *values, *b, *x, *residual, *b_norm;
    cgsolve_reason *reason;
    cgsolve_method *method;
    int64_t *iterations;
} SampleBatch;

typedef struct {
    int32_t rows;
    int32_t width; // of a five-point grid
    int32_t band;  // so many diagonals on each side, besides
    bool hub;      // the first row and column are full
    int32_t empty; // every so many rows and columns have no entry, and b is 0 there; 0 for none
} SampleShape;

// Symmetric, definite systems with seeded values and b. x is NaN.
SampleBatch sample_batch(SampleShape shape, int64_t count);
void sample_batch_free(SampleBatch *sample);

Csr matrix_of_sample(const SampleBatch *sample, int64_t system);
double *sample_b(const SampleBatch *sample, int64_t system);
double *sample_x(const SampleBatch *sample, int64_t system);

// value = off_diagonal * value, or diagonal * value on the diagonal.
void sample_scale(SampleBatch *sample, int64_t system, double diagonal, double off_diagonal);
void sample_scale_b(SampleBatch *sample, int64_t system, double factor);
void sample_make_nonsymmetric(SampleBatch *sample, int64_t system);
void sample_make_singular(SampleBatch *sample, int64_t system); // its rows sum to 0, and b doesn't

cgsolve_sparse sample_pattern(const SampleBatch *sample);
cgsolve_systems sample_systems(const SampleBatch *sample, int64_t first, int64_t count);

// Solves all of it through the public calls, and checks each outcome.
void sample_solve(SampleBatch *sample, const cgsolve_options *options, const double *x0);

// |b - Ax| and |b|, in quadruple precision.
long double sample_residual(const SampleBatch *sample, int64_t system, long double *b_norm);

// x is finite, a residual that is reported is the true one, and a system that converged meets the tolerance.
void sample_check(const SampleBatch *sample, int64_t system, const cgsolve_options *options);
void sample_check_converged(const SampleBatch *sample);
