// The factors of an arranged matrix on the host: the best that an effort and the budget allow.
#pragma once

#include "precond/ilu/analysis.h"
#include "precond/ilu/elimination.h"
#include "precond/ilu/panels.h"

// The matrix, arranged by `rows` and `columns`, resembles the product of `panels` if there are any, and else
// that of `triangles`, each of which has fewer than 2^31 entries.
typedef struct {
    Arrangement rows, columns;
    Triangles triangles;
    Panels panels;
    EliminationRules rules;     // of the try that made the triangles
    bool panels_tried;          // on these values, at this effort or a lower one
    FactorisationReport report; // but for the costs that depend on the analysis or on who applies the factors
} IluFactors;

// `factors` starts zeroed, and is the caller's to free whatever the outcome. `rival` is NULL, or holds
// factors of the same values from a lower effort. Returns false with no error where it can't improve on
// those.
bool ilu_factorise(const Csr *arranged, const Analysis *analysis, const PreconditionerSetup *setup,
                   const IluFactors *rival, IluFactors *factors, Watch *watch);
void ilu_factors_free(IluFactors *factors);
