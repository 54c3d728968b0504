// The tree as Liu finds it, and the counts of Gilbert, Ng and Peyton.
//
// Row i of L is a subtree, made of the paths from i's earlier neighbours up to i. Put +1 at each of those
// neighbours, -1 where the paths of two that follow each other in postorder meet, and -1 above i. The sum
// over a column's descendants is then 1 if the row has an entry in it, and 0 if not.
#include "precond/ilu/elimination_tree.h"

#include "precond/ilu/workspace.h"

typedef struct {
    const Adjacency *graph;
    int32_t *order, *place; // inverses
    int32_t *shortcut;      // to an ancestor
    int32_t *spare;
    EliminationTree *tree;
    Watch *watch;
} TreeSearch;

static void find_parents(TreeSearch *s) {
    const Adjacency *graph = s->graph;
    int32_t *parent = s->tree->parent;
    for (int32_t k = 0; watch_rows(s->watch, NULL, graph->n, k); k++)
        s->place[s->order[k]] = k;
    for (int32_t k = 0; watch_rows(s->watch, graph->start, graph->n, k); k++) {
        parent[k] = s->shortcut[k] = -1;
        for (int64_t at = graph->start[s->order[k]]; at < graph->start[s->order[k] + 1]; at++) {
            for (int32_t j = s->place[graph->neighbour[at]], above; j >= 0 && j < k; j = above) {
                above = s->shortcut[j];
                s->shortcut[j] = k;
                if (above < 0)
                    parent[j] = k;
            }
        }
    }
}

// Siblings keep their order. Each subtree takes the last free places in its parent's range.
static void renumber_in_postorder(TreeSearch *s) {
    const int32_t n = s->graph->n;
    int32_t *parent = s->tree->parent, *descendants = s->spare, *free_end = s->shortcut;
    int32_t *moved_to = s->tree->ancestors, *moved_parent = s->spare, end = n;
    for (int32_t k = 0; watch_rows(s->watch, NULL, n, k); k++)
        if (parent[k] >= 0)
            descendants[parent[k]] += descendants[k] + 1;
    for (int32_t k = n - 1; watch_rows(s->watch, NULL, n, n - 1 - k); k--) {
        int32_t *range_end = parent[k] >= 0 ? &free_end[parent[k]] : &end;
        moved_to[k] = free_end[k] = *range_end - 1;
        *range_end -= descendants[k] + 1;
    }
    for (int32_t k = 0; watch_rows(s->watch, NULL, n, k); k++) {
        s->place[s->order[k]] = moved_to[k];
        moved_parent[moved_to[k]] = parent[k] >= 0 ? moved_to[parent[k]] : -1;
    }
    for (int32_t i = 0; watch_rows(s->watch, NULL, n, i); i++) {
        s->order[s->place[i]] = i;
        parent[i] = moved_parent[i];
    }
}

// The first ancestor of j that isn't finished, which is where j's path meets that of the column in hand.
static int32_t meeting_point(int32_t *shortcut, int32_t j) {
    for (; shortcut[j] != j; j = shortcut[j])
        shortcut[j] = shortcut[shortcut[j]];
    return j;
}

static void add_to_row(TreeSearch *s, int32_t row, int32_t column) {
    int32_t *latest = s->spare;
    s->tree->count[column]++;
    if (latest[row] >= 0)
        s->tree->count[meeting_point(s->shortcut, latest[row])]--;
    latest[row] = column;
}

static void count_columns(TreeSearch *s) {
    const Adjacency *graph = s->graph;
    EliminationTree *tree = s->tree;
    for (int32_t k = 0; k < graph->n; k++) {
        s->shortcut[k] = k;
        s->spare[k] = -1;
    }
    for (int32_t k = 0; watch_rows(s->watch, graph->start, graph->n, k); k++) {
        add_to_row(s, k, k);
        for (int64_t at = graph->start[s->order[k]]; at < graph->start[s->order[k] + 1]; at++)
            if (s->place[graph->neighbour[at]] > k)
                add_to_row(s, s->place[graph->neighbour[at]], k);
        const int64_t count = tree->count[k];
        tree->entries += count;
        tree->work += 0.5 * (double)(count * (count - 1));
        if (tree->parent[k] >= 0) {
            tree->count[tree->parent[k]] += tree->count[k] - 1;
            s->shortcut[k] = tree->parent[k];
        }
    }
    for (int32_t k = graph->n - 1; watch_rows(s->watch, NULL, graph->n, graph->n - 1 - k); k--)
        tree->ancestors[k] = tree->parent[k] >= 0 ? tree->ancestors[tree->parent[k]] + 1 : 0;
}

bool elimination_tree_of(const Adjacency *graph, int32_t *order, EliminationTree *tree, Watch *watch) {
    watch_begin(watch, "counting the fill", 8);
    HostWorkspace space = {.error = watch->error};
    *tree = (EliminationTree){.n = graph->n,
                              .parent = host_alloc(watch->error, graph->n, sizeof(int32_t)),
                              .count = host_zeroed(watch->error, graph->n, sizeof(int32_t)),
                              .ancestors = host_alloc(watch->error, graph->n, sizeof(int32_t))};
    TreeSearch s = {.graph = graph, .tree = tree, .watch = watch};
    s.order = order;
    s.place = workspace_array(&space, graph->n, sizeof(int32_t));
    s.shortcut = workspace_array(&space, graph->n, sizeof(int32_t));
    s.spare = workspace_array(&space, graph->n, sizeof(int32_t));
    if (workspace_ok(&space)) {
        find_parents(&s);
        renumber_in_postorder(&s);
        count_columns(&s);
    }
    return workspace_release(&space);
}

void elimination_tree_free(EliminationTree *tree) {
    free(tree->parent);
    free(tree->count);
    free(tree->ancestors);
    *tree = (EliminationTree){0};
}
