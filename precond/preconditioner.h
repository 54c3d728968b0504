// z = M^-1 r, for a matrix M that resembles A and is easy to invert.
#pragma once

#include "matrices/inspect.h"
#include "precond/factorisation.h"
#include "runtime/callback.h"
#include "runtime/progress.h"
#include "spmv/operator.h"

BEGIN_C

// Engines handle this many rows at once, so their vectors and `inverse_diagonal` end in zeros up to a
// multiple.
enum { VECTOR_PADDING = 4 };

static inline int64_t padded_rows(int64_t rows) {
    return divide_up(rows, VECTOR_PADDING) * VECTOR_PADDING;
}

// What the method requires of M.
typedef enum {
    SHAPE_ANY,       // BiCGSTAB, GMRES
    SHAPE_DEFINITE,  // CG: Hermitian and definite, of either sign
    SHAPE_POSITIVE,  // MINRES: Hermitian and positive definite, even where A is indefinite
    SHAPE_SYMMETRIC, // COCG: complex, and equal to its plain transpose
} PreconditionerShape;

// What the caller knows of the problem beyond A. The arrays are on the device, column after column, and may
// be NULL.
typedef struct {
    const double *coordinates; // of the nodes, whose unknowns follow each other
    int32_t nodes, dimensions;
    int32_t node_size; // the unknowns of a whole node; 0 where the nodes are those of the unconstrained rows
    const double *near_null; // vectors that A nearly annihilates
    int32_t near_null_count;
    const uint8_t *constraints; // 1 in the rows that are a saddle point's constraints, and 0 in the others
} ProblemHints;

enum { MOST_NEAR_NULL = 12 };

typedef struct {
    Operator *a;           // gives the device, the precision and the values; outlives the preconditioner
    const CsrFacts *facts; // of the matrix before the operator's scaling
    PreconditionerShape shape;
    int block_size; // unknowns for each node; 0 finds them
    int effort;     // ILU: 0 is the default, and each step up drops less and allows more fill
    Warnings *warnings;
    const double *diagonal; // as operator_diagonal() gives it, where the caller has it at hand; or NULL
    ProblemHints hints;
    const uint8_t *isolated; // unless NULL, r is 0 in the rows whose entry here has ROW_ISOLATED
    Progress *progress;      // may be NULL
    // ILU: the work left for this matrix, which each try draws on; see factorisation_budget(). With it, a
    // complete factorisation is made where that is cheap. NULL takes `effort` as it is, whatever that costs.
    int64_t *budget;
    const Callback *callback; // the caller's own M^-1, which outlives the preconditioner
} PreconditionerSetup;

typedef struct Preconditioner Preconditioner;

// The first member of each implementation's own struct.
struct Preconditioner {
    Device *device;

    // r and z are distinct vectors on the device, in the operator's precision. The work is queued on the
    // stream, allocates nothing and gives the same bits every time. Where *skip (on the device; `skip` may
    // be NULL) is not 0, it should save what work it can, and z is then either correct or untouched.
    // NULL for a diagonal M, which the engines fuse into their own kernels:
    // z[i] = inverse_diagonal[i] * r[i], or z[i] = uniform * r[i] where that is NULL.
    void (*apply)(Preconditioner *m, const void *r, void *z, const int *skip);
    void *inverse_diagonal;
    double uniform;

    // Follows new values in the same operator. Where it is NULL, M has to be created again.
    void (*update)(Preconditioner *m, const PreconditionerSetup *setup);
    // ILU: moves to a higher effort on the same values, and keeps the order. Where that yields nothing
    // better, M stays as it is. After a failure of this or of `update`, M is fit only to be destroyed.
    void (*refine)(Preconditioner *m, const PreconditionerSetup *setup);
    FactorisationReport factorisation; // ILU; all zeros for the others

    // The same M for the interleaved columns of `a` (spmv/columns/columns.h), to be destroyed before this one
    // changes. A diagonal M needs none, and otherwise NULL means that there is none.
    Preconditioner *(*for_columns)(const Preconditioner *m, Operator *a);

    void (*destroy)(Preconditioner *m); // all but the struct and `inverse_diagonal`; may be NULL
    int revision;                       // grows whenever a captured `apply` becomes invalid
    bool lacks_rotations;               // it found nodes, and coordinates would make it stronger
    bool capturable;                    // `apply` may run inside a CUDA graph
    double bytes_moved;                 // by one application
    char description[2048];             // lines for -v: levels, fill, blocks
};

// The table of preconditioners: the public id after CGSOLVE_PRECOND_, the name, and the function that creates
// it.
#define PRECONDITIONERS(X)                                                                                   \
    X(JACOBI, "jacobi", jacobi_create)                                                                       \
    X(NONE, "none", identity_create)                                                                         \
    X(BLOCK_JACOBI, "block-jacobi", block_jacobi_create)                                                     \
    X(ILU, "ilu", ilu_create)                                                                                \
    X(AMG, "amg", amg_create)                                                                                \
    X(SCHUR, "schur", schur_create)                                                                          \
    X(CALLBACK, "callback", callers_own_create)

// A failure is left in the device's error. What the function returned is then fit only to be destroyed.
#define DECLARE_CREATE(id, name, create) Preconditioner *create(const PreconditionerSetup *setup);
PRECONDITIONERS(DECLARE_CREATE)

// What stands in for the inverse of a zero: the 1 of the matrix before the operator's scaling.
static inline double one_in_scale(const Operator *a) {
    return ldexp(1, (int)max64(-100, min64(100, -a->scale_exponent)));
}

// The matrix to approximate, as operator_export_csr() gives it. Where r is 0 in the isolated rows, no other
// row reads them, and their diagonal has the sign of most others.
bool preconditioner_matrix(const PreconditionerSetup *setup, Csr *a);

// The nodes of `size` unknowns that multigrid finds in A, those that lack some included; or 0.
// On ranks it is collective, and counts the rank's own.
int32_t amg_count_nodes(Operator *a, int size);

void preconditioner_destroy(Preconditioner *m);

END_C
