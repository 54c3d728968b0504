// Threshold L D L^H or L D L^T without pivoting, in Crout's order: row k of the upper factor is row k of the
// matrix, less a multiple of each earlier row that has an entry in column k.
#pragma once

#include <math.h>

#include "matrices/search.h"
#include "precond/ilu/arithmetic/growing.h"
#include "precond/ilu/arithmetic/shift.h"
#include "precond/ilu/elimination.h"
#include "precond/ilu/forecast.h"
#include "precond/ilu/index_set.h"
#include "precond/ilu/rearrange.h"
#include "precond/ilu/workspace.h"

typedef struct {
    const Csr *a;
    const EliminationRules *rules;
    bool definite, hermitian;
    Triangles *result;
    Watch *watch;
    GrowingCsr upper;
    Value *diagonal; // of what remains to be eliminated; once a row is done, its pivot
    int64_t work, formed;

    // Each finished row waits in the chain of the next column in which it has an entry.
    int64_t *next_entry;
    int32_t *first_waiting, *next_waiting;

    // The row in hand, right of the diagonal.
    Value *value;
    bool *present;
    int32_t *columns, count;
    IndexSet kept;
} Ldl;

static void load_diagonal(Ldl *f) {
    const Csr *a = f->a;
    for (int32_t i = 0; i < a->rows && watch_goes_on(f->watch, 1 + length_of_row(a, i), 0, 1); i++) {
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            if (a->column[at] == i)
                f->diagonal[i] = f->hermitian ? real_part(values_of(a)[at]) : values_of(a)[at];
        const Value outward = f->diagonal[i] == 0 ? -1 : f->diagonal[i];
        f->diagonal[i] = shifted(f->diagonal[i], f->rules, f->definite ? 1 : outward);
        f->first_waiting[i] = -1;
    }
}

static inline void accumulate(Ldl *f, int32_t column, Value term) {
    if (!f->present[column]) {
        f->present[column] = true;
        f->value[column] = 0;
        f->columns[f->count++] = column;
    }
    f->value[column] += term;
}

static void wait_at_entry(Ldl *f, int32_t row, int64_t entry) {
    const Csr *upper = f->upper.csr;
    if (entry == upper->row_start[row + 1])
        return;
    f->next_entry[row] = entry;
    f->next_waiting[row] = f->first_waiting[upper->column[entry]];
    f->first_waiting[upper->column[entry]] = row;
}

// A finished row u stands for u^H u or u^T u, times this. A complex symmetric one has the sign in its root.
static double sign_of_row(const Ldl *f, int32_t row) {
    return (COMPLEX_FACTORS && !f->hermitian) || real_part(f->diagonal[row]) > 0 ? 1 : -1;
}

static void form_row(Ldl *f, int32_t k) {
    const Csr *a = f->a, *upper = f->upper.csr;
    f->count = 0;
    for (int64_t at = a->row_start[k]; at < a->row_start[k + 1]; at++)
        if (a->column[at] > k)
            accumulate(f, a->column[at], values_of(a)[at]);
    for (int32_t row = f->first_waiting[k], following; row >= 0; row = following) {
        const int64_t entry = f->next_entry[row], end = upper->row_start[row + 1];
        const Value factor = -sign_of_row(f, row) * mirror_of(values_of(upper)[entry], f->hermitian);
        for (int64_t at = entry + 1; at < end; at++)
            accumulate(f, upper->column[at], product_of(factor, values_of(upper)[at]));
        f->work += end - entry;
        following = f->next_waiting[row];
        wait_at_entry(f, row, entry + 1);
    }
}

// Returns false where the pivot can't be used.
static bool settle_pivot(Ldl *f, int32_t k) {
    Value *pivot = &f->diagonal[k];
    double largest = 0;
    for (int32_t c = 0; c < f->count; c++)
        largest = modulus(f->value[f->columns[c]]) > largest ? modulus(f->value[f->columns[c]]) : largest;
    if (!(modulus(*pivot) + largest < RUNAWAY_GROWTH))
        return false;
    const double negligible = f->rules->negligible;
    if (modulus(*pivot) <= negligible && largest * largest <= negligible) {
        // The row depends on those before it. A pivot of 1 still solves a consistent system.
        *pivot = 1;
        f->result->repaired_pivots++;
        return true;
    }
    if (f->definite)
        return real_part(*pivot) > negligible;
    const double least = sqrt(fmax(f->rules->drop, negligible)) * largest;
    if (modulus(*pivot) < least) {
        *pivot = with_phase(least, *pivot);
        f->result->repaired_pivots++;
    }
    return true;
}

static void store_row(Ldl *f, int32_t k) {
    const Value pivot = f->diagonal[k], root = pivot_root(f->hermitian ? modulus(pivot) : pivot);
    const Value signed_root = sign_of_row(f, k) * root;
    const double least_square = f->rules->drop * f->rules->drop * fmin(modulus(pivot), 1);
    for (int32_t c = 0; c < f->count; c++) {
        const int32_t j = f->columns[c];
        const double other_pivot = f->definite ? real_part(f->diagonal[j]) : fmin(modulus(pivot), 1);
        if (squared_magnitude(f->value[j]) > least_square * other_pivot)
            index_set_add(&f->kept, (uint32_t)j);
        f->present[j] = false;
    }
    growing_append(&f->upper, k, root);
    while (!index_set_is_empty(&f->kept)) {
        const int32_t j = index_set_pop(&f->kept);
        growing_append(&f->upper, j, ratio_of(f->value[j], signed_root));
        f->diagonal[j] -= ratio_of(product_of(mirror_of(f->value[j], f->hermitian), f->value[j]), pivot);
    }
    f->upper.csr->row_start[k + 1] = f->upper.csr->nnz;
    wait_at_entry(f, k, f->upper.csr->row_start[k] + 1);
}

static Elimination eliminate_ldl_rows(Ldl *f) {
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
        f->result->cost = elimination_cost(f->work, f->formed, entries, COMPLEX_FACTORS);
        if (forecast_overruns(&forecast, f->rules, k, entries, f->work, f->result->cost))
            return TOO_MUCH_FILL;
    }
    return ELIMINATED;
}

static void mirror_upper(const Ldl *f, Csr *lower) {
    if (!transposed_copy(f->upper.csr, lower, f->watch))
        return;
    Value *value = values_of(lower);
    for (int64_t at = 0; COMPLEX_FACTORS && f->hermitian && at < lower->nnz; at++)
        value[at] = conjugate(value[at]);
    for (int64_t at = 0; !COMPLEX_FACTORS && !f->hermitian && at < lower->nnz; at++)
        value[at] *= sign_of_row(f, lower->column[at]);
}

static Elimination incomplete_ldl(const Csr *a, const EliminationRules *rules, FactorKind kind, Triangles *t,
                                  Watch *watch) {
    watch_begin(watch, "factoring", 1);
    HostWorkspace space = {.error = watch->error};
    Ldl f = {.a = a,
             .rules = rules,
             .definite = kind == KIND_DEFINITE,
             .hermitian = kind_is_hermitian(kind),
             .result = t,
             .watch = watch};
    f.diagonal = workspace_array(&space, a->rows, sizeof(Value));
    f.next_entry = workspace_array(&space, a->rows, sizeof(int64_t));
    f.first_waiting = workspace_array(&space, a->rows, sizeof(int32_t));
    f.next_waiting = workspace_array(&space, a->rows, sizeof(int32_t));
    f.value = workspace_array(&space, a->rows, sizeof(Value));
    f.present = workspace_array(&space, a->rows, sizeof(bool));
    f.columns = workspace_array(&space, a->rows, sizeof(int32_t));
    f.kept = index_set_in(&space, a->rows);
    Elimination outcome = FAILED;
    if (workspace_ok(&space) && growing_begin(&f.upper, &t->upper, a, watch->error))
        outcome = eliminate_ldl_rows(&f);
    if (outcome == ELIMINATED)
        mirror_upper(&f, &t->lower);
    return workspace_release(&space) ? outcome : FAILED;
}
