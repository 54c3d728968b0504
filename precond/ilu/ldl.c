// Threshold L D L^T without pivoting, in Crout's order: row k of the upper factor is row k of the matrix,
// less a multiple of each earlier row that has an entry in column k.
#include <math.h>

#include "matrices/search.h"
#include "precond/ilu/elimination.h"
#include "precond/ilu/forecast.h"
#include "precond/ilu/growing.h"
#include "precond/ilu/index_set.h"
#include "precond/ilu/rearrange.h"
#include "precond/ilu/workspace.h"

typedef struct {
    const Csr *a;
    const EliminationRules *rules;
    bool definite;
    Triangles *result;
    Watch *watch;
    GrowingCsr upper;
    double *diagonal; // of what remains to be eliminated; once a row is done, its pivot
    int64_t work, formed;

    // Each finished row waits in the chain of the next column in which it has an entry.
    int64_t *next_entry;
    int32_t *first_waiting, *next_waiting;

    // The row in hand, right of the diagonal.
    double *value;
    bool *present;
    int32_t *columns, count;
    IndexSet kept;
} Ldl;

static void load_diagonal(Ldl *f) {
    const Csr *a = f->a;
    for (int32_t i = 0; i < a->rows && watch_goes_on(f->watch, 1 + length_of_row(a, i), 0, 1); i++) {
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            if (a->column[at] == i)
                f->diagonal[i] = a->value[at];
        const bool upward = f->definite || f->diagonal[i] > 0;
        f->diagonal[i] += upward ? f->rules->shift : -f->rules->shift;
        f->first_waiting[i] = -1;
    }
}

static inline void accumulate(Ldl *f, int32_t column, double term) {
    if (!f->present[column]) {
        f->present[column] = true;
        f->value[column] = 0;
        f->columns[f->count++] = column;
    }
    f->value[column] += term;
}

static void wait_at(Ldl *f, int32_t row, int64_t entry) {
    const Csr *upper = f->upper.csr;
    if (entry == upper->row_start[row + 1])
        return;
    f->next_entry[row] = entry;
    f->next_waiting[row] = f->first_waiting[upper->column[entry]];
    f->first_waiting[upper->column[entry]] = row;
}

static void form_row(Ldl *f, int32_t k) {
    const Csr *a = f->a, *upper = f->upper.csr;
    f->count = 0;
    for (int64_t at = a->row_start[k]; at < a->row_start[k + 1]; at++)
        if (a->column[at] > k)
            accumulate(f, a->column[at], a->value[at]);
    for (int32_t row = f->first_waiting[k], following; row >= 0; row = following) {
        const int64_t entry = f->next_entry[row], end = upper->row_start[row + 1];
        const double factor = f->diagonal[row] > 0 ? -upper->value[entry] : upper->value[entry];
        for (int64_t at = entry + 1; at < end; at++)
            accumulate(f, upper->column[at], factor * upper->value[at]);
        f->work += end - entry;
        following = f->next_waiting[row];
        wait_at(f, row, entry + 1);
    }
}

// Returns false where the pivot can't be used.
static bool settle_pivot(Ldl *f, int32_t k) {
    double largest = 0, *pivot = &f->diagonal[k];
    for (int32_t c = 0; c < f->count; c++)
        largest = fabs(f->value[f->columns[c]]) > largest ? fabs(f->value[f->columns[c]]) : largest;
    if (!(fabs(*pivot) + largest < RUNAWAY_GROWTH))
        return false;
    const double negligible = f->rules->negligible;
    if (fabs(*pivot) <= negligible && largest * largest <= negligible) {
        // The row depends on those before it. A pivot of 1 still solves a consistent system.
        *pivot = 1;
        f->result->repaired_pivots++;
        return true;
    }
    if (f->definite)
        return *pivot > negligible;
    const double least = sqrt(fmax(f->rules->drop, negligible)) * largest;
    if (fabs(*pivot) < least) {
        *pivot = copysign(least, *pivot);
        f->result->repaired_pivots++;
    }
    return true;
}

static void store_row(Ldl *f, int32_t k) {
    const double pivot = f->diagonal[k], root = sqrt(fabs(pivot));
    const double least_square = f->rules->drop * f->rules->drop * fmin(fabs(pivot), 1);
    for (int32_t c = 0; c < f->count; c++) {
        const int32_t j = f->columns[c];
        const double other_pivot = f->definite ? f->diagonal[j] : fmin(fabs(pivot), 1);
        if (f->value[j] * f->value[j] > least_square * other_pivot)
            index_set_add(&f->kept, (uint32_t)j);
        f->present[j] = false;
    }
    growing_append(&f->upper, k, root);
    while (!index_set_is_empty(&f->kept)) {
        const int32_t j = index_set_pop(&f->kept);
        growing_append(&f->upper, j, f->value[j] / copysign(root, pivot));
        f->diagonal[j] -= f->value[j] * f->value[j] / pivot;
    }
    f->upper.csr->row_start[k + 1] = f->upper.csr->nnz;
    wait_at(f, k, f->upper.csr->row_start[k] + 1);
}

static Elimination eliminate_rows(Ldl *f) {
    int64_t reported = 0;
    Forecast forecast = {0};
    load_diagonal(f);
    for (int32_t k = 0; k < f->a->rows; k++) {
        if (!watch_goes_on(f->watch, 1 + f->count + f->work - reported, k, f->a->rows))
            return FAILED;
        reported = f->work;
        form_row(f, k);
        if (!settle_pivot(f, k))
            return UNSTABLE;
        if (!growing_reserve(&f->upper, f->count + 1, f->watch->error))
            return FAILED;
        store_row(f, k);
        const int64_t entries = 2 * f->upper.csr->nnz;
        f->formed += f->count;
        f->result->dropped = f->formed - (f->upper.csr->nnz - k - 1);
        f->result->cost = elimination_cost(f->work, f->formed, entries);
        if (forecast_overruns(&forecast, f->rules, k, entries, f->work, f->result->cost))
            return TOO_MUCH_FILL;
    }
    return ELIMINATED;
}

Elimination incomplete_ldl(const Csr *a, const EliminationRules *rules, bool definite, Triangles *t,
                           Watch *watch) {
    watch_begin(watch, "factoring", 1);
    HostWorkspace space = {.error = watch->error};
    Ldl f = {.a = a, .rules = rules, .definite = definite, .result = t, .watch = watch};
    f.diagonal = workspace_array(&space, a->rows, sizeof(double));
    f.next_entry = workspace_array(&space, a->rows, sizeof(int64_t));
    f.first_waiting = workspace_array(&space, a->rows, sizeof(int32_t));
    f.next_waiting = workspace_array(&space, a->rows, sizeof(int32_t));
    f.value = workspace_array(&space, a->rows, sizeof(double));
    f.present = workspace_array(&space, a->rows, sizeof(bool));
    f.columns = workspace_array(&space, a->rows, sizeof(int32_t));
    f.kept = index_set_in(&space, a->rows);
    Elimination outcome = FAILED;
    if (workspace_ok(&space) && growing_begin(&f.upper, &t->upper, a, watch->error))
        outcome = eliminate_rows(&f);
    if (outcome == ELIMINATED)
        transposed_copy(&t->upper, &t->lower, watch);
    return workspace_release(&space) ? outcome : FAILED;
}
