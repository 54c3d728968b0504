#include "precond/ilu/triangular.h"

#include "precond/ilu/workspace.h"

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
