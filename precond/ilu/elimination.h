// One try at an incomplete factorisation of a matrix that is scaled and ordered already.
#pragma once

#include "precond/ilu/elimination_tree.h"

typedef struct {
    double drop;                 // entries below this, relative to their pivots, are left out
    double shift;                // moves each diagonal entry away from zero
    double negligible;           // a pivot below this is rounding error
    int64_t most_entries;        // in both factors
    int64_t most_work;           // multiplications
    int64_t most_cost;           // as elimination_cost() counts it
    const EliminationTree *tree; // shows early that a try will pass a cap. NULL lifts the caps.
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

// The time taken, in multiplications. Each entry that is formed costs some, and more if it is kept.
static inline int64_t elimination_cost(int64_t work, int64_t formed, int64_t kept) {
    return work + 8 * formed + 12 * kept;
}

// a(:, column_order) ~ lower upper. The triangles are the caller's to free, whatever the outcome.
Elimination incomplete_lu(const Csr *a, const EliminationRules *rules, Triangles *t, int32_t *column_order,
                          Watch *watch);

// a ~ L D L^T, from a's upper triangle, given as lower = upper^T = L |D|^(1/2). Their product is positive
// definite whatever the signs in D. If `definite`, a negative pivot ends the try.
Elimination incomplete_ldl(const Csr *a, const EliminationRules *rules, bool definite, Triangles *t,
                           Watch *watch);
