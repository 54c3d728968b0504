// One try at an incomplete factorisation of a matrix that is scaled and ordered already.
#pragma once

#include "precond/ilu/elimination_tree.h"

// L U, then L D L^H of a Hermitian matrix that seems definite or doesn't, and L D L^T of a symmetric one.
typedef enum { KIND_LU, KIND_DEFINITE, KIND_INDEFINITE, KIND_SYMMETRIC } FactorKind;

static inline bool kind_is_hermitian(FactorKind kind) {
    return kind == KIND_DEFINITE || kind == KIND_INDEFINITE;
}

typedef struct {
    double drop;                 // entries below this, relative to their pivots, are left out
    double shift;                // moves each diagonal entry away from zero
    double negligible;           // a pivot below this is rounding error
    int64_t most_entries;        // in both factors
    int64_t most_work;           // multiplications
    int64_t most_cost;           // as elimination_cost() counts it
    const EliminationTree *tree; // shows early that a try will pass a cap. NULL lifts the caps.
    int damping;                 // unless 0, the shift is imaginary, with this sign
} EliminationRules;

typedef enum {
    ELIMINATED,
    TOO_MUCH_FILL, // or too much work
    UNSTABLE,      // a pivot of the wrong sign, or entries that grow without bound
    FAILED,        // out of memory, or cancelled
} Elimination;

// Every row of either factor holds its diagonal entry: last in `lower`, first in `upper`.
typedef struct {
    Csr lower, upper;
    int32_t repaired_pivots, exchanges;
    int64_t dropped;
    int64_t cost; // of the try, whatever its outcome
} Triangles;

// The time taken, in real multiplications. Each entry that is formed costs some, and more if it is kept.
static inline int64_t elimination_cost(int64_t work, int64_t formed, int64_t kept, bool is_complex) {
    return (work + 8 * formed + 12 * kept) * (is_complex ? 3 : 2) / 2;
}
