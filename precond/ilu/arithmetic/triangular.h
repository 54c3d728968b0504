// Forward and back substitution on the host.
#pragma once

#include "precond/ilu/arithmetic/dense.h"
#include "precond/ilu/panels.h"

// Solves for x[i] in the row whose entries go from `at` to its diagonal one, by `step`. A whole sweep thus
// reads memory in one direction, and a row meets last the x that was found last. The division needn't wait
// for that.
PORTABLE void substitute_row(const Csr *t, int32_t i, int64_t at, int64_t diagonal, int64_t step, Value *x) {
    const Value *value = values_of(t), inverse = inverse_of(value[diagonal]);
    const int32_t *column = t->column;
    Value rest[4] = {x[i], 0, 0, 0}; // four chains of additions overlap
    for (; step * (diagonal - at) >= 4; at += 4 * step)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            rest[k] -= product_of(value[at + k * step], x[column[at + k * step]]);
    Value sum = (rest[0] + rest[1]) + (rest[2] + rest[3]);
    for (; at != diagonal; at += step)
        sum -= product_of(value[at], x[column[at]]);
    x[i] = product_of(sum, inverse);
}

static void substitute_triangles(const Triangles *t, Value *x, Watch *watch) {
    const Csr lower = t->lower, upper = t->upper;
    for (int32_t i = 0; watch_matrix(watch, &lower, i); i++)
        substitute_row(&lower, i, lower.row_start[i], lower.row_start[i + 1] - 1, 1, x);
    for (int32_t i = upper.rows - 1; watch_matrix(watch, &lower, upper.rows - 1 - i); i--)
        substitute_row(&upper, i, upper.row_start[i + 1] - 1, upper.row_start[i], -1, x);
}

PORTABLE void forward_through(const Panels *p, const Panel *panel, Value *x) {
    const Value *values = (Value *)p->lower + panel->values_at;
    const int32_t *rows = p->rows + panel->rows_at, width = panel->width, height = panel->height;
    Value *own = x + panel->first, *change = p->scratch;
    for (int32_t c = 0; c + 1 < width; c++)
        subtract_columns(own, values + (int64_t)c * height, 0, own + c, 1, c + 1, width);
    if (width == 1) {
        for (int32_t i = 1; i < height; i++)
            x[rows[i]] -= product_of(values[i], own[0]);
        return;
    }
    for (int32_t i = width; i < height; i++)
        change[i] = x[rows[i]];
    subtract_columns(change, values, height, own, width, width, height);
    for (int32_t i = width; i < height; i++)
        x[rows[i]] = change[i];
}

PORTABLE void back_through(const Panels *p, const Panel *panel, Value *x) {
    const Value *values = (Value *)p->upper + panel->values_at, *pivot = (Value *)p->pivot + panel->first;
    const int32_t *rows = p->rows + panel->rows_at, height = panel->height;
    Value *own = x + panel->first, *known = p->scratch;
    for (int32_t i = panel->width; i < height; i++)
        known[i] = x[rows[i]];
    for (int32_t c = panel->width - 1; c >= 0; c--)
        own[c] = known[c] =
            ratio_of(own[c], pivot[c]) - dense_dot(values + (int64_t)c * height, known, c + 1, height);
}

// Hermitian panels hold the conjugate of L, so the way forward is taken with that of x.
PORTABLE void mirror_vector(const Panels *p, Value *x) {
    for (int32_t i = 0; COMPLEX_FACTORS && p->hermitian && i < p->n; i++)
        x[i] = conjugate(x[i]);
}

ALSO_FOR_AVX2 static void substitute_panels(const Panels *p, Value *x, Watch *watch) {
    mirror_vector(p, x);
    for (int32_t k = 0; k < p->count && watch_goes_on(watch, p->panel[k].height, k, p->count); k++)
        forward_through(p, &p->panel[k], x);
    mirror_vector(p, x);
    watch->pass++;
    for (int32_t k = p->count; k-- > 0 && watch_goes_on(watch, p->panel[k].height, p->count - k, p->count);)
        back_through(p, &p->panel[k], x);
    watch->pass++;
}

static void substitute_on_host(const Triangles *t, const Panels *p, void *x, Watch *watch) {
    if (p->count > 0)
        substitute_panels(p, x, watch);
    else
        substitute_triangles(t, x, watch);
}
