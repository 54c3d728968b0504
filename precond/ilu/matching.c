// The maximum-product matching of Duff and Koster, "On algorithms for permuting large entries to the diagonal
// of a sparse matrix", 2001: an assignment problem with costs -log |a_ij|, solved by shortest augmenting
// paths. Its dual variables are the logarithms of the scales. Costs are integers, so comparisons are exact.
#include <math.h>

#include "matrices/search.h"
#include "precond/ilu/heap.h"
#include "precond/ilu/scaling.h"
#include "precond/ilu/workspace.h"

enum {
    OCTAVE = 8,                 // the cost of a factor of two
    WIDEST_DUAL = 100 * OCTAVE, // scales beyond this would do more harm than good
    NO_EDGE = INT32_MAX,        // the cost of a stored zero
    UNREACHED = INT32_MAX,      // a distance
    DEAD_END = -1,              // the distance of a column from which no free one can be reached
};

// These bound the time. Rows that are left over are the business of pivoting.
enum { SCANS_PER_ENTRY = 200, SCANS_FOR_FREE = 200 * 1000000 };

typedef struct {
    const Csr *a;
    Watch *watch;
    int32_t *cost, bonus;            // which is taken off the costs on the diagonal
    int64_t *row_dual, *column_dual; // cost - row_dual - column_dual is never negative, and 0 where matched
    int32_t *column_of, *row_of;     // -1 where unmatched
    int64_t scans;
    int32_t root; // of the search in hand

    // One search.
    int32_t *distance, *reached_from; // by column
    int32_t *reached, reached_count;
    MinHeap frontier;    // distance << 32 | column
    int32_t free_column; // the nearest so far, or -1
    int64_t shortest;    // its distance
} Matching;

static int64_t slack(const Matching *m, int32_t row, int64_t at) {
    return m->cost[at] - m->row_dual[row] - m->column_dual[m->a->column[at]];
}

// Near ties always go to the diagonal. One of one sign in a symmetric pattern is worth far more: where
// convection dominates, the largest entries lie upstream, and pivots there are exponentially unstable.
static int32_t diagonal_bonus(const Csr *a, Watch *watch) {
    int64_t unmirrored = 0;
    for (int32_t i = 0; watch_matrix(watch, a, i); i++) {
        if (entry_at(a, i, i) * copysign(1, entry_at(a, 0, 0)) <= 0)
            return OCTAVE / 2;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++)
            unmirrored += a->value[at] != 0 && entry_at(a, a->column[at], i) == 0;
    }
    return 4 * unmirrored < a->nnz - a->rows ? 12 * OCTAVE : OCTAVE / 2;
}

static void set_costs(Matching *m, const double *row_scale, const double *column_scale) {
    const Csr *a = m->a;
    m->bonus = diagonal_bonus(a, m->watch);
    m->watch->pass = 1; // that one may have ended early
    for (int32_t i = 0; watch_matrix(m->watch, a, i); i++) {
        int32_t least = NO_EDGE;
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1]; at++) {
            const double size = fabs(a->value[at]) * row_scale[i] * column_scale[a->column[at]];
            const int32_t bonus = a->column[at] == i ? m->bonus : 0;
            m->cost[at] = isnormal(size) ? (int32_t)lrint(-OCTAVE * log2(size)) - bonus : NO_EDGE;
            least = m->cost[at] < least ? m->cost[at] : least;
        }
        m->row_dual[i] = least == NO_EDGE ? 0 : least;
        m->column_of[i] = m->row_of[i] = -1;
        m->distance[i] = UNREACHED;
    }
}

static void match_without_slack(Matching *m, bool diagonal_only) {
    const Csr *a = m->a;
    for (int32_t i = 0; watch_matrix(m->watch, a, i); i++) {
        for (int64_t at = a->row_start[i]; at < a->row_start[i + 1] && m->column_of[i] < 0; at++) {
            const int32_t j = a->column[at];
            if ((j == i || !diagonal_only) && m->row_of[j] < 0 && slack(m, i, at) == 0) {
                m->column_of[i] = j;
                m->row_of[j] = i;
            }
        }
    }
}

static void scan_row(Matching *m, int32_t row, int64_t row_distance) {
    const Csr *a = m->a;
    m->scans += length_of_row(a, row);
    watch_goes_on(m->watch, 1 + length_of_row(a, row), m->root, a->rows);
    for (int64_t at = a->row_start[row]; at < a->row_start[row + 1]; at++) {
        const int32_t j = a->column[at];
        const int64_t distance = row_distance + slack(m, row, at);
        if (m->cost[at] == NO_EDGE || m->distance[j] == DEAD_END || distance >= m->distance[j] ||
            distance >= m->shortest)
            continue;
        if (m->distance[j] == UNREACHED)
            m->reached[m->reached_count++] = j;
        m->distance[j] = (int32_t)distance;
        m->reached_from[j] = row;
        if (m->row_of[j] < 0) {
            m->free_column = j;
            m->shortest = distance;
        } else {
            min_heap_push(&m->frontier, distance << 32 | j);
        }
    }
}

// Dijkstra's search from an unmatched row to the nearest unmatched column.
static void search_from(Matching *m, int32_t root) {
    m->frontier.count = m->reached_count = 0;
    m->root = root;
    m->free_column = -1;
    m->shortest = UNREACHED;
    scan_row(m, root, 0);
    while (m->frontier.count > 0 && m->frontier.item[0] >> 32 < m->shortest && watch_ok(m->watch)) {
        const int64_t nearest = min_heap_pop(&m->frontier);
        const int32_t j = (int32_t)(nearest & INT32_MAX);
        if (nearest >> 32 == m->distance[j])
            scan_row(m, m->row_of[j], m->distance[j]);
    }
}

static bool augment_from(Matching *m, int32_t root) {
    search_from(m, root);
    if (!watch_ok(m->watch))
        return false;
    const bool found = m->free_column >= 0;
    for (int32_t k = 0; k < m->reached_count; k++) {
        const int32_t j = m->reached[k];
        if (found && m->distance[j] < m->shortest) {
            m->column_dual[j] -= m->shortest - m->distance[j];
            m->row_dual[m->row_of[j]] += m->shortest - m->distance[j];
        }
        m->distance[j] = found ? UNREACHED : DEAD_END;
    }
    if (found)
        m->row_dual[root] += m->shortest;
    for (int32_t j = m->free_column; j >= 0;) {
        const int32_t row = m->reached_from[j], released = m->column_of[row];
        m->column_of[row] = j;
        m->row_of[j] = row;
        j = released;
    }
    return found;
}

// Returns whether every row found a column.
static bool match_rows(Matching *m) {
    match_without_slack(m, true);
    match_without_slack(m, false);
    const int64_t most_scans = SCANS_FOR_FREE + SCANS_PER_ENTRY * m->a->nnz;
    bool complete = true;
    for (int32_t i = 0; i < m->a->rows && watch_ok(m->watch); i++)
        if (m->column_of[i] < 0)
            complete &= m->scans < most_scans && augment_from(m, i);
    return complete;
}

static void pair_leftovers(Matching *m) {
    const int32_t n = m->a->rows;
    for (int32_t i = 0; i < n; i++)
        if (m->column_of[i] < 0 && m->row_of[i] < 0)
            m->column_of[i] = m->row_of[i] = i;
    for (int32_t i = 0, j = 0; i < n; i++) {
        if (m->column_of[i] >= 0)
            continue;
        while (m->row_of[j] >= 0)
            j++;
        m->column_of[i] = j++;
    }
}

static void scale_by_duals(const Matching *m, double *row_scale, double *column_scale) {
    for (int32_t i = 0; i < m->a->rows; i++)
        if (llabs(m->row_dual[i]) > WIDEST_DUAL || llabs(m->column_dual[i]) > WIDEST_DUAL)
            return;
    for (int32_t i = 0; i < m->a->rows; i++) {
        const int bonus = m->column_of[i] == i ? m->bonus : 0;
        row_scale[i] *= exp2((double)(m->row_dual[i] + bonus) / OCTAVE);
        column_scale[i] *= exp2((double)m->column_dual[i] / OCTAVE);
    }
}

bool match_large_entries(const Csr *a, Arrangement *rows, Arrangement *columns, int64_t *visits,
                         Watch *watch) {
    watch_begin(watch, "matching", 5);
    HostWorkspace space = {.error = watch->error};
    Matching m = {.a = a, .watch = watch, .column_of = columns->source};
    m.cost = workspace_array(&space, a->nnz, sizeof(int32_t));
    m.row_dual = workspace_array(&space, a->rows, sizeof(int64_t));
    m.column_dual = workspace_array(&space, a->rows, sizeof(int64_t));
    m.row_of = workspace_array(&space, a->rows, sizeof(int32_t));
    m.distance = workspace_array(&space, a->rows, sizeof(int32_t));
    m.reached_from = workspace_array(&space, a->rows, sizeof(int32_t));
    m.reached = workspace_array(&space, a->rows, sizeof(int32_t));
    m.frontier.item = workspace_array(&space, a->nnz, sizeof(int64_t));
    if (workspace_ok(&space)) {
        set_costs(&m, rows->scale, columns->scale);
        const bool complete = match_rows(&m);
        if (watch_ok(watch) && complete)
            scale_by_duals(&m, rows->scale, columns->scale);
        else if (watch_ok(watch))
            pair_leftovers(&m);
    }
    *visits = m.scans;
    return workspace_release(&space);
}
