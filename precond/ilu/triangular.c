#include "precond/ilu/triangular.h"

#include "precond/ilu/dense.h"
#include "precond/ilu/workspace.h"

// Solves for x[i] in the row whose entries go from `at` to its diagonal one, by `step`. A whole sweep thus
// reads memory in one direction, and a row meets last the x that was found last. The division needn't wait
// for that.
PORTABLE void substitute_row(const Csr *t, int32_t i, int64_t at, int64_t diagonal, int64_t step, double *x) {
    const double *value = t->value, inverse = 1 / value[diagonal];
    const int32_t *column = t->column;
    double rest[4] = {x[i], 0, 0, 0}; // four chains of additions overlap
    for (; step * (diagonal - at) >= 4; at += 4 * step)
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            rest[k] -= value[at + k * step] * x[column[at + k * step]];
    double sum = (rest[0] + rest[1]) + (rest[2] + rest[3]);
    for (; at != diagonal; at += step)
        sum -= value[at] * x[column[at]];
    x[i] = sum * inverse;
}

static void substitute_triangles(const Triangles *t, double *x, Watch *watch) {
    const Csr lower = t->lower, upper = t->upper;
    for (int32_t i = 0; watch_matrix(watch, &lower, i); i++)
        substitute_row(&lower, i, lower.row_start[i], lower.row_start[i + 1] - 1, 1, x);
    for (int32_t i = upper.rows - 1; watch_matrix(watch, &lower, upper.rows - 1 - i); i--)
        substitute_row(&upper, i, upper.row_start[i + 1] - 1, upper.row_start[i], -1, x);
}

PORTABLE void forward_through(const Panels *p, const Panel *panel, double *x) {
    const double *values = p->lower + panel->values_at;
    const int32_t *rows = p->rows + panel->rows_at, width = panel->width, height = panel->height;
    double *own = x + panel->first, *change = p->scratch;
    for (int32_t c = 0; c + 1 < width; c++)
        subtract_columns(own, values + (int64_t)c * height, 0, own + c, 1, c + 1, width);
    if (width == 1) {
        for (int32_t i = 1; i < height; i++)
            x[rows[i]] -= values[i] * own[0];
        return;
    }
    for (int32_t i = width; i < height; i++)
        change[i] = x[rows[i]];
    subtract_columns(change, values, height, own, width, width, height);
    for (int32_t i = width; i < height; i++)
        x[rows[i]] = change[i];
}

PORTABLE void back_through(const Panels *p, const Panel *panel, double *x) {
    const double *values = p->upper + panel->values_at;
    const int32_t *rows = p->rows + panel->rows_at, height = panel->height;
    double *own = x + panel->first, *known = p->scratch;
    for (int32_t i = panel->width; i < height; i++)
        known[i] = x[rows[i]];
    for (int32_t c = panel->width - 1; c >= 0; c--)
        own[c] = known[c] = own[c] / p->pivot[panel->first + c] -
                            dense_dot(values + (int64_t)c * height, known, c + 1, height);
}

ALSO_FOR_AVX2 static void substitute_panels(const Panels *p, double *x, Watch *watch) {
    for (int32_t k = 0; k < p->count && watch_goes_on(watch, p->panel[k].height, k, p->count); k++)
        forward_through(p, &p->panel[k], x);
    watch->pass++;
    for (int32_t k = p->count; k-- > 0 && watch_goes_on(watch, p->panel[k].height, p->count - k, p->count);)
        back_through(p, &p->panel[k], x);
    watch->pass++;
}

void substitute_on_host(const Triangles *t, const Panels *p, double *x, Watch *watch) {
    if (p->count > 0)
        substitute_panels(p, x, watch);
    else
        substitute_triangles(t, x, watch);
}

static int32_t count_levels(const Csr *t, bool upward, int32_t *level, Watch *watch) {
    int32_t deepest = 0;
    for (int32_t k = 0; watch_matrix(watch, t, k); k++) {
        const int32_t i = upward ? t->rows - 1 - k : k;
        int32_t below = level[i] = 0;
        for (int64_t at = t->row_start[i]; at < t->row_start[i + 1]; at++)
            below = level[t->column[at]] > below ? level[t->column[at]] : below;
        level[i] = below + 1;
        deepest = level[i] > deepest ? level[i] : deepest;
    }
    return deepest;
}

int64_t dependency_levels(const Triangles *t, Watch *watch) {
    watch_begin(watch, "counting levels", 2);
    HostWorkspace space = {.error = watch->error};
    int32_t *level = workspace_array(&space, t->lower.rows, sizeof *level);
    int64_t levels = count_levels(&t->lower, false, level, watch);
    levels += count_levels(&t->upper, true, level, watch);
    workspace_release(&space);
    return levels;
}
