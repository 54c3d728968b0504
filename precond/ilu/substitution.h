// Applies factors to a device's vectors, on the host or through cuSPARSE, whichever the counts say is faster.
#pragma once

#include "precond/ilu/arithmetic/arithmetic.h"
#include "precond/ilu/factors.h"
#include "precond/ilu/triangular.h"

typedef struct {
    Device *device;
    const IluFactors *factors;
    int32_t n;
    Precision precision;       // of the vectors
    Arrangement rows, columns; // on the device
    double *work;              // likewise
    PackedTriangles packed;    // in place of the factors' triangles, where it has a stream
    size_t bytes_counted;      // of the factors, among those that a CPU device holds

    // On a GPU, one of these.
    GpuSubstitution *cusparse;
    double *pinned; // a copy of `work`, a zero, and a copy of *skip

    double seconds;        // an estimate, for one application
    char description[256]; // empty where there was no choice
} Substitution;

// `factors` must outlive it. It frees those of their arrays that it has copied.
// Whatever the outcome, `s` is the caller's to release.
void substitution_prepare(Substitution *s, const Operator *a, IluFactors *factors, Warnings *warnings,
                          Watch *watch);
void substitution_release(Substitution *s); // leaves it zeroed, and takes a zeroed one

// As Preconditioner.apply.
void substitution_apply(const Substitution *s, const void *r, void *z, const int *skip);
