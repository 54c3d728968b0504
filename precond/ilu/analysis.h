// What comes before elimination: scales, a matching and an order. New values keep what still suits them.
#pragma once

#include "precond/ilu/elimination.h"
#include "precond/ilu/rearrange.h"
#include "precond/preconditioner.h"

// Starts zeroed.
typedef struct {
    FactorKind kind;
    Arrangement rows, columns;
    EliminationTree tree; // of the arranged matrix
    bool whole_pattern;   // the tree counts every stored entry, as none was zero
    int orderings;
    int64_t visits; // by the latest call's matching and ordering, if any

    // When the order was chosen.
    float *diagonal; // magnitudes in the arranged matrix, by row of the original
    double ordered_work;
} Analysis;

// Later calls must bring the same pattern and shape. `arranged` is the caller's to free, whatever the
// outcome.
bool analyse_matrix(Analysis *analysis, const Csr *a, PreconditionerShape shape, Csr *arranged, Watch *watch);
void analysis_free(Analysis *analysis);
