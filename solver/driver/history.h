// The record of a solve, on the host: one entry for each iteration, from iteration 0.
#pragma once

#include "runtime/error.h"

typedef struct {
    int64_t count, capacity;
    double *residual, *true_residual, *seconds;
    float *alpha, *beta; // of CG; 0 for other methods
    uint8_t *attempt, *restarted;
} History;

// Keeps the entries. It allocates only past the largest size asked for so far.
bool history_reserve(History *history, int64_t count, Error *error);
void history_free(History *history);

// Needs room.
void history_append(History *history, double residual, float alpha, float beta, double seconds, int attempt);

// The extreme eigenvalues, by magnitude, of the Lanczos matrix of `count` CG iterations. A beta of 0 marks
// a restart, which splits that matrix into independent blocks.
void lanczos_extremes(const float *alpha, const float *beta, int64_t count, double *smallest,
                      double *largest);
