// A preconditioner on a device, looked at from the host as a linear operator.
#pragma once

#include "precond/preconditioner.h"

typedef struct {
    Preconditioner *(*create)(const PreconditionerSetup *setup);
    PreconditionerShape shape;
    Precision precision;
    int block_size, effort;
} ProbeChoice;

typedef struct {
    Device *device;
    Csr a; // on the host
    CsrFacts facts;
    Warnings warnings;
    Operator *op;
    Preconditioner *m; // NULL where it was refused
    void *r, *z;       // on the device
} Probe;

// The probe takes `a` over.
Probe probe_open(Device *device, Csr a, ProbeChoice choice);
void probe_close(Probe *probe);

// Replaces `vector`, of pairs for a complex matrix, by M^-1 times it. With `skip`, the device is asked to
// leave the work out.
void probe_apply(const Probe *probe, double *vector, bool skip);

// For r = A x with a random x: the largest entry of r - A M^-1 r, each relative to its row of |A| |x|.
double probe_defect(const Probe *probe);

// M^-1, column after column, for free(). For small matrices.
Complex *probe_dense_inverse(const Probe *probe);

// Fails the test unless sign M^-1 is Hermitian and positive definite. For small matrices.
void probe_check_definite(const Probe *probe, double sign);

// Fails the test unless a second set-up gives the same bits, whatever was applied or skipped before.
void probe_check_repeatable(Device *device, Csr (*matrix)(void), ProbeChoice choice);
