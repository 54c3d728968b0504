// Groups the columns into panels, and lists the rows of each.
#include "precond/ilu/panels.h"

#include "precond/ilu/workspace.h"

// A column joins its child's panel if the zeros that this stores are few. Wide panels are much the faster.
static bool may_join(const Panel *panel, int64_t entries, int32_t count) {
    const int64_t width = panel->width + 1, stored = width * count + width * (width - 1) / 2;
    return width <= WIDEST_PANEL && stored - (entries + count) <= 4 + stored / 16;
}

static void group_columns(Panels *p, const EliminationTree *tree) {
    int64_t entries = 0; // of L in the last panel
    for (int32_t j = 0; j < p->n; j++) {
        if (j == 0 || tree->parent[j - 1] != j ||
            !may_join(&p->panel[p->count - 1], entries, tree->count[j])) {
            p->panel[p->count++] = (Panel){.first = j};
            entries = 0;
        }
        Panel *panel = &p->panel[p->count - 1];
        panel->height = panel->width++ + tree->count[j];
        entries += tree->count[j];
        p->panel_of[j] = p->count - 1;
    }
}

static void allocate_arrays(Panels *p, bool symmetric, size_t size, Error *error) {
    int64_t rows = 0, highest = 0;
    for (Panel *panel = p->panel; panel < p->panel + p->count; panel++) {
        panel->rows_at = rows;
        panel->values_at = p->values;
        rows += panel->height;
        p->values += (int64_t)panel->width * panel->height;
        highest = max64(highest, panel->height);
    }
    p->rows = host_alloc(error, rows, sizeof *p->rows);
    p->upper = host_zeroed(error, p->values + PANEL_PADDING, size);
    p->lower = symmetric ? p->upper : host_zeroed(error, p->values + PANEL_PADDING, size);
    p->pivot = host_alloc(error, p->n, size);
    p->scratch = host_alloc(error, highest, size);
}

typedef struct {
    int32_t listed, last_row; // so far
    int32_t parent;
} RowList;

// Row i has entries in every panel on the way up from each of its earlier neighbours. Returns how many are
// new.
static int64_t spread_row(const Panels *p, RowList *lists, const Csr *a, int32_t i) {
    int64_t added = 0;
    for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
        if (a->column[at] > i)
            continue;
        for (int32_t k = p->panel_of[a->column[at]]; lists[k].last_row != i; k = lists[k].parent, added++) {
            p->rows[p->panel[k].rows_at + lists[k].listed++] = i;
            lists[k].last_row = i;
        }
    }
    return added + a->row_start[i + 1] - a->row_start[i];
}

static void list_rows(Panels *p, RowList *lists, const Csr *a, const Csr *transpose, const int32_t *parent,
                      Watch *watch) {
    for (int32_t k = 0; k < p->count; k++) {
        const int32_t above = parent[p->panel[k].first + p->panel[k].width - 1];
        lists[k] = (RowList){0, -1, above < 0 ? -1 : p->panel_of[above]};
    }
    int64_t visits = 0;
    for (int32_t i = 0; i < p->n && watch_goes_on(watch, 1 + visits, i, p->n); i++) {
        RowList *own = &lists[p->panel_of[i]];
        p->rows[p->panel[p->panel_of[i]].rows_at + own->listed++] = own->last_row = i;
        visits = spread_row(p, lists, a, i) + spread_row(p, lists, transpose, i);
    }
}

bool panels_lay_out(Panels *p, const Csr *a, const Csr *transpose, const EliminationTree *tree,
                    FactorKind kind, Watch *watch) {
    watch_begin(watch, "laying out the factors", 1);
    HostWorkspace space = {.error = watch->error};
    *p = (Panels){.n = a->rows,
                  .hermitian = kind_is_hermitian(kind),
                  .panel = host_alloc(watch->error, a->rows, sizeof *p->panel),
                  .panel_of = host_alloc(watch->error, a->rows, sizeof *p->panel_of)};
    if (!workspace_ok(&space))
        return false;
    group_columns(p, tree);
    allocate_arrays(p, kind != KIND_LU, precision_bytes(csr_precision(a)), watch->error);
    RowList *lists = workspace_array(&space, p->count, sizeof *lists);
    if (workspace_ok(&space))
        list_rows(p, lists, a, transpose, tree->parent, watch);
    return workspace_release(&space);
}

void panels_free(Panels *p) {
    free(p->panel);
    free(p->panel_of);
    free(p->rows);
    if (p->lower != p->upper)
        free(p->lower);
    free(p->upper);
    free(p->pivot);
    free(p->scratch);
    *p = (Panels){0};
}
