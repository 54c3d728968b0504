// The complete factorisation, left-looking by panels: a panel is the matrix's columns, less a dense product
// from each earlier panel that has rows among them.
#pragma once

#include <math.h>

#include "precond/ilu/arithmetic/dense.h"
#include "precond/ilu/panels.h"
#include "precond/ilu/rearrange.h"
#include "precond/ilu/workspace.h"

_Static_assert(WIDEST_PANEL % TILE_COLUMNS == 0 && (int)PANEL_PADDING >= TILE_ROWS, "tiles overhang a panel");

typedef struct {
    Panels *p;
    double negligible;
    Watch *watch;
    double work, all_work; // for one triangle

    // Each finished panel waits in the chain of the next panel in which it has a row.
    int32_t *next_row, *first_waiting, *next_waiting;

    int32_t *place;  // of each row in the panel in hand
    int32_t *places; // the same for the rows that a waiting panel has left
} Complete;

// Column j of the panel is row j of `a`, from the diagonal on.
static void load_panel(const Complete *f, const Panel *panel, const Csr *a, Value *triangle) {
    for (int32_t j = panel->first; j < panel->first + panel->width; j++) {
        Value *column = triangle + panel->values_at + (int64_t)(j - panel->first) * panel->height;
        for (int64_t at = a->row_start[j]; at < a->row_start[j + 1]; at++)
            if (a->column[at] >= j)
                column[f->place[a->column[at]]] = values_of(a)[at];
    }
}

static void wait_at_row(Complete *f, int32_t k, int32_t row) {
    const Panels *p = f->p;
    if (row == p->panel[k].height)
        return;
    const int32_t next = p->panel_of[p->rows[p->panel[k].rows_at + row]];
    f->next_row[k] = row;
    f->next_waiting[k] = f->first_waiting[next];
    f->first_waiting[next] = k;
}

PORTABLE void subtract_tile(Value *column, const Value *tile, const int32_t *places, int32_t rows) {
    if (rows >= TILE_ROWS && places[TILE_ROWS - 1] - places[0] == TILE_ROWS - 1) {
        FOUR_AT(column + places[0]) -= FOUR_AT(tile);
        FOUR_AT(column + places[0] + VALUES_IN_FOUR) -= FOUR_AT(tile + VALUES_IN_FOUR);
        return;
    }
    for (int32_t i = 0; i < rows && i < TILE_ROWS; i++)
        column[places[i]] -= tile[i];
}

// In `triangle`, target -= source D other^T, or other^H, over the source's rows from `top` on. The first
// `shared` of those are the target's columns, and `other` is the source's part of the other triangle.
ALSO_FOR_AVX2 static void subtract_product(const Complete *f, const Panel *target, const Panel *source,
                                           int32_t top, int32_t shared, Value *triangle, const Value *other) {
    const Value *pivot = (Value *)f->p->pivot + source->first;
    Value weight[WIDEST_PANEL / TILE_COLUMNS][WIDEST_PANEL][TILE_COLUMNS], tile[TILE_COLUMNS][TILE_ROWS];
    const int64_t stride = source->height, start = source->values_at + top;
    const int32_t rows = source->height - top, groups = (int32_t)divide_up(shared, TILE_COLUMNS);
    for (int32_t c = 0; c < source->width; c++)
        for (int32_t j = 0; j < groups * TILE_COLUMNS; j++)
            weight[j / TILE_COLUMNS][c][j % TILE_COLUMNS] =
                j < shared ? product_of(pivot[c], mirror_of(other[start + c * stride + j], f->p->hermitian))
                           : 0;
    Value *values = triangle + target->values_at;
    for (int32_t i = 0; i < rows; i += TILE_ROWS) {
        for (int32_t j = 0; j < shared && j < i + TILE_ROWS; j += TILE_COLUMNS) {
            multiply_tile(triangle + start + i, stride, weight[j / TILE_COLUMNS][0], source->width, tile);
            for (int32_t t = 0; t < TILE_COLUMNS && j + t < shared; t++)
                subtract_tile(values + (int64_t)f->places[j + t] * target->height, tile[t], f->places + i,
                              rows - i);
        }
    }
}

static bool note_work(Complete *f, int64_t multiplications) {
    f->work += (double)multiplications;
    return watch_goes_on(f->watch, 16 + multiplications / 16, (int64_t)fmin(f->work, f->all_work),
                         (int64_t)f->all_work);
}

static void subtract_waiting(Complete *f, int32_t k) {
    const Panels *p = f->p;
    const Panel *target = &p->panel[k];
    for (int32_t waiting = f->first_waiting[k], following; waiting >= 0; waiting = following) {
        const Panel *source = &p->panel[waiting];
        const int32_t top = f->next_row[waiting], rows = source->height - top;
        int32_t shared = 0;
        for (int32_t i = 0; i < rows; i++) {
            f->places[i] = f->place[p->rows[source->rows_at + top + i]];
            shared += f->places[i] < target->width;
        }
        subtract_product(f, target, source, top, shared, p->upper, p->lower);
        if (p->lower != p->upper)
            subtract_product(f, target, source, top, shared, p->lower, p->upper);
        following = f->next_waiting[waiting];
        wait_at_row(f, waiting, top + shared);
        if (!note_work(f, (int64_t)source->width * shared * (rows - shared / 2)))
            return;
    }
}

// Takes the panel's earlier columns from column c. Returns the largest magnitude below the diagonal.
PORTABLE double reduce_column(const Panels *p, const Panel *panel, int32_t c, Value *values,
                              const Value *other) {
    const Value *pivot = (Value *)p->pivot + panel->first;
    Value weight[WIDEST_PANEL], *column = values + (int64_t)c * panel->height;
    double largest = 0;
    for (int32_t earlier = 0; earlier < c; earlier++)
        weight[earlier] =
            product_of(pivot[earlier], mirror_of(other[(int64_t)earlier * panel->height + c], p->hermitian));
    subtract_columns(column, values, panel->height, weight, c, c, panel->height);
#pragma omp simd reduction(max : largest)
    for (int32_t i = c + 1; i < panel->height; i++)
        largest = modulus(column[i]) > largest ? modulus(column[i]) : largest;
    return largest;
}

static Value usable_pivot(const Complete *f, Value pivot, double in_row, double in_column) {
    // The row depends on those before it. A pivot of 1 still solves a consistent system. What rounding leaves
    // of such a pivot grows with the number of rows.
    const double rounding = fmax(f->negligible, DBL_EPSILON * f->p->n);
    if (modulus(pivot) <= rounding && in_row * in_column <= rounding)
        return 1;
    const double least = sqrt(f->negligible) * fmin(sqrt(in_row * in_column), 1);
    return modulus(pivot) < least ? with_phase(least, pivot) : pivot;
}

PORTABLE void scale_below(Value *column, int32_t c, int32_t height, Value factor) {
#pragma omp simd
    for (int32_t i = c + 1; i < height; i++)
        column[i] = product_of(column[i], factor);
}

ALSO_FOR_AVX2 static void factor_panel(const Complete *f, const Panel *panel) {
    Panels *p = f->p;
    Value *lower = (Value *)p->lower + panel->values_at, *upper = (Value *)p->upper + panel->values_at;
    Value *pivot = (Value *)p->pivot + panel->first;
    for (int32_t c = 0; c < panel->width; c++) {
        const int64_t column = (int64_t)c * panel->height;
        const double in_row = reduce_column(p, panel, c, upper, lower);
        const double in_column = lower == upper ? in_row : reduce_column(p, panel, c, lower, upper);
        const Value found = p->hermitian ? real_part(upper[column + c]) : upper[column + c];
        pivot[c] = usable_pivot(f, found, in_row, in_column);
        p->repaired_pivots += pivot[c] != found;
        scale_below(upper + column, c, panel->height, inverse_of(pivot[c]));
        if (lower != upper)
            scale_below(lower + column, c, panel->height, inverse_of(pivot[c]));
    }
}

static void factor_panels(Complete *f, const Csr *a, const Csr *transpose) {
    const Panels *p = f->p;
    for (int32_t k = 0; k < p->count; k++)
        f->first_waiting[k] = -1;
    for (int32_t k = 0; k < p->count && watch_ok(f->watch); k++) {
        const Panel *panel = &p->panel[k];
        for (int32_t i = 0; i < panel->height; i++)
            f->place[p->rows[panel->rows_at + i]] = i;
        load_panel(f, panel, a, p->upper);
        if (p->lower != p->upper)
            load_panel(f, panel, transpose, p->lower);
        subtract_waiting(f, k);
        factor_panel(f, panel);
        wait_at_row(f, k, panel->width);
        note_work(f, (int64_t)panel->width * (panel->width - 1) / 2 * (panel->height - panel->width / 2));
    }
}

static bool panels_factorise(Panels *p, const Csr *a, const EliminationTree *tree, FactorKind kind,
                             double negligible, Watch *watch) {
    HostWorkspace space = {.error = watch->error};
    Csr transpose = {0};
    Complete f = {.p = p, .negligible = negligible, .watch = watch, .all_work = tree->work};
    if (transposed_copy(a, &transpose, watch) && panels_lay_out(p, a, &transpose, tree, kind, watch)) {
        watch_begin(watch, "factoring", 1);
        f.next_row = workspace_array(&space, p->count, sizeof(int32_t));
        f.first_waiting = workspace_array(&space, p->count, sizeof(int32_t));
        f.next_waiting = workspace_array(&space, p->count, sizeof(int32_t));
        f.place = workspace_array(&space, p->n, sizeof(int32_t));
        f.places = workspace_array(&space, p->n, sizeof(int32_t));
        if (workspace_ok(&space))
            factor_panels(&f, a, &transpose);
    }
    csr_free(&transpose);
    return workspace_release(&space);
}
