// The steps that compute with the factors' values, on the host. They are compiled for real values and for
// complex ones, whose vectors are pairs of doubles too.
#pragma once

#include "precond/ilu/elimination.h"
#include "precond/ilu/panels.h"

// Triangles with their values rounded to single, in one stream that the substitution reads from start to end.
typedef struct {
    int32_t n;
    size_t bytes;
    void *stream;
} PackedTriangles;

// What a step allocates is the caller's to free, whatever the outcome.
typedef struct {
    // a(:, column_order) ~ lower upper.
    Elimination (*incomplete_lu)(const Csr *a, const EliminationRules *rules, Triangles *t,
                                 int32_t *column_order, Watch *watch);

    // From a's upper triangle. For KIND_SYMMETRIC, a ~ lower upper. For the Hermitian kinds, a ~ L D L^H and
    // lower = upper^H = L |D|^(1/2), whose product is positive definite whatever the signs in D. For
    // KIND_DEFINITE, a negative pivot ends the try.
    Elimination (*incomplete_ldl)(const Csr *a, const EliminationRules *rules, FactorKind kind, Triangles *t,
                                  Watch *watch);

    // Lays the panels out, and factors `a` with no exchanges: a pivot that is too small is replaced. So the
    // caller must check how good the factors are. Except for KIND_LU, it reads the upper triangle.
    bool (*panels_factorise)(Panels *p, const Csr *a, const EliminationTree *tree, FactorKind kind,
                             double negligible, Watch *watch);

    // x = upper^-1 lower^-1 x in two passes, through the panels if there are any.
    void (*substitute)(const Triangles *t, const Panels *p, void *x, Watch *watch);

    bool (*pack)(const Triangles *t, PackedTriangles *packed, Watch *watch);
    void (*substitute_packed)(const PackedTriangles *packed, void *x); // in double; x[n] must be 0
} IluArithmetic;

extern const IluArithmetic REAL_ILU, COMPLEX_ILU;

static inline const IluArithmetic *ilu_arithmetic(bool is_complex) {
    return is_complex ? &COMPLEX_ILU : &REAL_ILU;
}
