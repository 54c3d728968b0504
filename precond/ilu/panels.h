// Complete factors L D U, held as dense panels: runs of columns of L that share their rows. U^T has L's
// pattern.
#pragma once

#include "precond/ilu/elimination.h"

enum { WIDEST_PANEL = 48, PANEL_PADDING = 8 };

// Its rows increase, and begin with its own columns. Its values go by columns, with nothing of use above the
// diagonal or on it.
typedef struct {
    int32_t first, width, height;
    int64_t rows_at, values_at;
} Panel;

typedef struct {
    int32_t n, count;
    Panel *panel;
    int32_t *panel_of; // by column
    int32_t *rows;
    bool hermitian; // L is the conjugate of `lower`
    int64_t values; // in each of the next two, before the padding; double or Complex, as the matrix's are
    void *lower, *upper; // the same array where U = L^T or L^H
    void *pivot;         // D
    void *scratch;       // as long as the highest panel
    int32_t repaired_pivots;
} Panels;

// Lays out factors of zeros for `a`, whose tree this is. They are the caller's to free, whatever the outcome.
bool panels_lay_out(Panels *p, const Csr *a, const Csr *transpose, const EliminationTree *tree,
                    FactorKind kind, Watch *watch);
void panels_free(Panels *p);
