// Threshold LU by rows with column exchanges: ILUTP in Saad, "Iterative methods for sparse linear systems".
#pragma once

#include <math.h>

#include "precond/ilu/arithmetic/growing.h"
#include "precond/ilu/arithmetic/shift.h"
#include "precond/ilu/elimination.h"
#include "precond/ilu/forecast.h"
#include "precond/ilu/index_set.h"
#include "precond/ilu/rearrange.h"
#include "precond/ilu/workspace.h"

// An exchange spoils the fill-reducing order, so the diagonal stays unless it is this small in its row.
static const double EXCHANGE_BELOW = 0.002;

// Until the end, `upper` and the row in hand are indexed by a's columns, which exchanges don't disturb.
typedef struct {
    const Csr *a;
    const EliminationRules *rules;
    Triangles *result;
    Watch *watch;
    GrowingCsr lower, upper;
    int32_t *column_at, *place_of;
    int64_t work, formed;

    int32_t row;
    Value *value;
    bool *present;
    IndexSet left;  // the places of the entries left of the diagonal
    int32_t *right; // the columns of the others
    int32_t right_count;
} Lu;

static inline void admit(Lu *lu, int32_t column) {
    lu->present[column] = true;
    lu->value[column] = 0;
    lu->formed++;
    if (lu->place_of[column] < lu->row)
        index_set_add(&lu->left, (uint32_t)lu->place_of[column]);
    else
        lu->right[lu->right_count++] = column;
}

static void subtract_entries(Lu *lu, Value factor, const Csr *from, int64_t begin, int64_t end) {
    const int32_t *column = from->column;
    const Value *entry = values_of(from);
    const bool *present = lu->present;
    Value *value = lu->value;
    for (int64_t at = begin; at < end; at++) {
        if (!present[column[at]])
            admit(lu, column[at]);
        value[column[at]] -= product_of(factor, entry[at]);
    }
    lu->work += end - begin;
    watch_goes_on(lu->watch, 1 + end - begin, lu->row, lu->a->rows);
}

static void load_row(Lu *lu) {
    const int32_t diagonal = lu->column_at[lu->row];
    lu->right_count = 0;
    admit(lu, diagonal);
    subtract_entries(lu, -1, lu->a, lu->a->row_start[lu->row], lu->a->row_start[lu->row + 1]);
    if (lu->place_of[lu->row] == lu->row || lu->present[lu->row])
        lu->value[lu->row] = shifted(lu->value[lu->row], lu->rules, lu->value[lu->row]);
}

static void eliminate_left(Lu *lu) {
    const Csr *upper = lu->upper.csr;
    while (!index_set_is_empty(&lu->left) && watch_ok(lu->watch)) {
        const int32_t k = index_set_pop(&lu->left), column = lu->column_at[k];
        const Value entry = lu->value[column], pivot = values_of(upper)[upper->row_start[k]];
        lu->present[column] = false;
        if (modulus(entry) <= lu->rules->drop * (modulus(pivot) < 1 ? modulus(pivot) : 1))
            continue;
        const Value factor = ratio_of(entry, pivot);
        growing_append(&lu->lower, k, factor);
        subtract_entries(lu, factor, upper, upper->row_start[k] + 1, upper->row_start[k + 1]);
    }
    growing_append(&lu->lower, lu->row, 1);
}

// Returns false where the row has blown up.
static bool choose_pivot(Lu *lu) {
    const int32_t diagonal = lu->column_at[lu->row];
    int32_t best = diagonal;
    for (int32_t k = 0; k < lu->right_count; k++) {
        const double size = modulus(lu->value[lu->right[k]]);
        if (!(size < RUNAWAY_GROWTH))
            return false;
        if (size > modulus(lu->value[best]))
            best = lu->right[k];
    }
    const double largest = modulus(lu->value[best]);
    if (largest <= lu->rules->negligible) {
        // The row depends on those before it. A pivot of 1 still solves a consistent system.
        lu->value[diagonal] = 1;
        lu->result->repaired_pivots++;
    } else if (modulus(lu->value[diagonal]) < EXCHANGE_BELOW * largest) {
        lu->column_at[lu->place_of[best]] = diagonal;
        lu->place_of[diagonal] = lu->place_of[best];
        lu->column_at[lu->row] = best;
        lu->place_of[best] = lu->row;
        lu->result->exchanges++;
    }
    return true;
}

static void store_right(Lu *lu) {
    const int32_t diagonal = lu->column_at[lu->row];
    const double least = lu->rules->drop * fmin(modulus(lu->value[diagonal]), 1);
    growing_append(&lu->upper, diagonal, lu->value[diagonal]);
    for (int32_t k = 0; k < lu->right_count; k++) {
        const int32_t column = lu->right[k];
        if (column != diagonal && modulus(lu->value[column]) > least)
            growing_append(&lu->upper, column, lu->value[column]);
        lu->present[column] = false;
    }
}

static Elimination eliminate_lu_rows(Lu *lu) {
    Error *error = lu->watch->error;
    const int32_t n = lu->a->rows;
    Forecast forecast = {0};
    Csr *lower = lu->lower.csr, *upper = lu->upper.csr;
    for (int32_t j = 0; j < n; j++)
        lu->column_at[j] = lu->place_of[j] = j;
    for (lu->row = 0; lu->row < n; lu->row++) {
        if (!growing_reserve(&lu->lower, n, error) || !growing_reserve(&lu->upper, n, error))
            return FAILED;
        load_row(lu);
        eliminate_left(lu);
        if (!watch_ok(lu->watch))
            return FAILED;
        if (!choose_pivot(lu))
            return UNSTABLE;
        store_right(lu);
        lower->row_start[lu->row + 1] = lower->nnz;
        upper->row_start[lu->row + 1] = upper->nnz;
        const int64_t entries = lower->nnz + upper->nnz;
        lu->result->dropped = lu->formed - (entries - lu->row - 1);
        lu->result->cost = elimination_cost(lu->work, lu->formed, entries, COMPLEX_FACTORS);
        if (forecast_overruns(&forecast, lu->rules, lu->row, entries, lu->work, lu->result->cost))
            return TOO_MUCH_FILL;
    }
    return ELIMINATED;
}

// Gives the columns their final numbers, and sorts the rows by transposing twice.
static void renumber_upper(Csr *upper, const int32_t *place_of, Watch *watch) {
    for (int64_t at = 0; at < upper->nnz && watch_goes_on(watch, 1, 1, 1); at++)
        upper->column[at] = place_of[upper->column[at]];
    Csr transposed = {0};
    if (transposed_copy(upper, &transposed, watch)) {
        csr_free(upper);
        transposed_copy(&transposed, upper, watch);
    }
    csr_free(&transposed);
}

static Elimination incomplete_lu(const Csr *a, const EliminationRules *rules, Triangles *t,
                                 int32_t *column_order, Watch *watch) {
    watch_begin(watch, "factoring", 1);
    HostWorkspace space = {.error = watch->error};
    Lu lu = {.a = a, .rules = rules, .result = t, .watch = watch};
    lu.column_at = column_order;
    lu.place_of = workspace_array(&space, a->rows, sizeof(int32_t));
    lu.value = workspace_array(&space, a->rows, sizeof(Value));
    lu.present = workspace_array(&space, a->rows, sizeof(bool));
    lu.left = index_set_in(&space, a->rows);
    lu.right = workspace_array(&space, a->rows, sizeof(int32_t));
    Elimination outcome = FAILED;
    if (workspace_ok(&space) && growing_begin(&lu.lower, &t->lower, a, watch->error) &&
        growing_begin(&lu.upper, &t->upper, a, watch->error))
        outcome = eliminate_lu_rows(&lu);
    if (outcome == ELIMINATED)
        renumber_upper(&t->upper, lu.place_of, watch);
    return workspace_release(&space) ? outcome : FAILED;
}
