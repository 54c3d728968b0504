// Seconds from counts. No choice reads a clock, so that runs repeat.
#pragma once

#include "precond/factorisation.h"

// What one application goes through.
typedef struct {
    double rows, entries; // of both triangles
    double levels;        // rows on the longest chain of dependencies, in both triangles
    bool dense_panels, is_complex;
} FactorCounts;

// From the device's vector and back, so with the transfers on a GPU.
double host_apply_seconds(const Device *device, FactorCounts counts);
double cusparse_apply_seconds(const Device *device, FactorCounts counts);

// Whether cuSPARSE saves enough in a typical solve to pay for its set-up.
bool cusparse_pays(const Device *device, FactorCounts counts);

// The work of a complete factorisation, in the unit of elimination_cost().
double complete_work(double multiplications, double entries, bool is_complex);

// The work that effort 0 and its iterations would take on a typical matrix.
double least_effort_work(const Device *device, int64_t rows, int64_t nnz, bool is_complex);

// `size` is nonzeros + rows, and `visits` are the matching's and the ordering's.
double analysis_seconds(double size, double visits);
