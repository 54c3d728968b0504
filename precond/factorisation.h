// What factorisations cost, for a caller that must choose among preconditioners. All of it follows from
// counts, so it repeats; the seconds are those of a typical machine.
#pragma once

#include "runtime/device.h"

BEGIN_C

typedef struct {
    double setup_seconds; // scaling, ordering and every try
    double apply_seconds; // one application on this device, with any transfers
} FactorisationCost;

// Work is time, in multiplications of the incomplete elimination. Those of a complete one count for less.
typedef struct {
    int effort;      // which, asked for explicitly, gives such factors; a complete one raises it
    bool complete;   // M is A up to rounding, and for CG and MINRES up to the signs of the pivots
    bool improvable; // a higher effort may do better, and the budget allows it
    int orderings;   // since M was created
    int64_t entries;
    int64_t work_spent;     // by the latest creation, update or refinement
    FactorisationCost cost; // of that, and of the factors now held

    // Of the complete factorisation in this order, whether or not it was made.
    double complete_entries, complete_multiplications;
    FactorisationCost complete_cost; // with the order kept
} FactorisationReport;

// As an effort: order the matrix and count the complete factorisation, but make none. M can't be applied
// until it is refined.
enum { COUNT_FILL_ONLY = -1 };

double factorisation_counting_seconds(int64_t rows, int64_t nnz);
double factorisation_work_seconds(double work);

// The work that all factorisations of one matrix may take, where the user left the effort open.
int64_t factorisation_budget(int64_t rows, int64_t nnz);

// For effort 0 on a typical matrix, before anything is known about its fill.
FactorisationCost factorisation_guess(const Device *device, int64_t rows, int64_t nnz, bool is_complex);

END_C
