// The block preconditioner for a saddle point A = [F G; B C], whose Schur complement is -S = C - B F^-1 G.
//
//     M = [F G; 0 -S]    for GMRES and BiCGSTAB
//     M = [|F| 0; 0 |S|] for MINRES
//
// F^-1 is a multigrid cycle. With L = B diag(F)^-1 G - C,
//
//     S^-1 ~ alpha diag(L)^-1 + theta L^-1
//
// The first term suits a viscous F, and the second, another cycle, an F like a mass matrix. Cahouet and
// Chabard take the weights of such a sum from the equations; here they are measured.
#pragma once

#include "precond/schur/blocks.h"

// Of S^-1. The cycle for F leaves eigenvalues between about this and 1, and those of S do best among them.
#define SCHUR_DAMPING 0.5

typedef Preconditioner *PreconditionerCreator(const PreconditionerSetup *setup);

// A square matrix with its own preconditioner. Vectors are in the operators' precision.
typedef struct {
    Operator *a;
    CsrFacts facts;
    Preconditioner *m;
    void *r, *z;
} SchurBlock;

typedef struct {
    double alpha, theta;
} SchurWeights;

typedef struct {
    Preconditioner base;
    bool triangular;
    SaddleSplit split;
    SchurBlock leading;    // F
    SchurBlock constraint; // L; its `a` and `m` are NULL where the diagonal is enough
    Operator *gradient;    // G
    double *diagonal;      // of L
    SchurWeights *weights; // on the device, so that a captured application follows an update
} Schur;

// schur_create() with another preconditioner than multigrid for F and L.
Preconditioner *schur_create_with(const PreconditionerSetup *setup, PreconditionerCreator *create_inner);

// apply.c

void schur_apply(Preconditioner *m, const void *r, void *z, const int *skip);
double schur_bytes_moved(const Schur *schur);

// z = M^-1 r, with the block's own M and vectors.
void schur_block_solve(const SchurBlock *block, const int *skip);

// Puts the blocks' z together, in the order of A's rows.
void schur_merge(const Schur *schur, void *z, const int *skip);

// weights.c

// Compares S with L and its diagonal. theta is 0 where L^-1 isn't worth its cycle.
SchurWeights schur_measure_weights(const Schur *schur, Operator *a);
