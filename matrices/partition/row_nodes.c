// The signs are those of precond/amg/nodes.c, but in global numbers. Values aren't read, since it does no
// harm to keep like rows together that multigrid won't.
#include "matrices/partition/row_nodes.h"

#include <stdlib.h>
#include <string.h>

#include "matrices/search.h"
#include "runtime/memory.h"

// A window holds whole nodes of every size.
enum { LARGEST_NODE = 6, MOST_REACH = 2, WINDOW = 60, WINDOWS_OF_ALL_RANKS = 128, LONGEST_ROW = 1024 };

static const double SHARE_IN_RUNS = 0.5, FILL_OF_NODES = 0.12, SHARE_OUT_OF_STEP = 0.001;

// A longer row counts as empty, and continues no node.
typedef struct {
    int64_t count, column[LONGEST_ROW];
} GlobalRow;

GlobalOrder global_order_of(HostRows rows, int32_t row) {
    const Halo *halo = rows.halo;
    const int64_t start = rows.a->row_start[row], ghosts = entries_from(rows.a, row, halo->own);
    const int64_t above =
        entries_from(rows.a, row, halo->own + halo->ghost_start[own_rank(halo->device->ranks)]);
    return (GlobalOrder){start, ghosts - start, above - ghosts};
}

static void read_row(HostRows rows, int32_t row, GlobalRow *to) {
    const GlobalOrder order = global_order_of(rows, row);
    to->count = length_of_row(rows.a, row) <= LONGEST_ROW ? length_of_row(rows.a, row) : 0;
    for (int64_t k = 0; k < to->count; k++)
        to->column[k] = halo_global_number(rows.halo, rows.a->column[entry_in_order(order, k)]);
}

static bool lies_near(const GlobalRow *row, const GlobalRow *other, int reach) {
    for (int64_t k = 0, at = 0; k < row->count; k++) {
        while (at < other->count && other->column[at] < row->column[k] - reach)
            at++;
        if (at == other->count || other->column[at] > row->column[k] + reach)
            return false;
    }
    return row->count > 0;
}

// The rows of a node have the same columns or, where exact zeros were dropped, columns in the same nodes.
static bool are_alike(const GlobalRow *row, const GlobalRow *other, int reach) {
    return lies_near(row, other, reach) && lies_near(other, row, reach);
}

// Counts for each size, summed over the ranks.
typedef struct {
    int64_t rows, entries;
    int64_t blocks[LARGEST_NODE + 1];
    int64_t runs[MOST_REACH + 1][LARGEST_NODE + 1], out_of_step[MOST_REACH + 1][LARGEST_NODE + 1];
} NodeSigns;

static int64_t count_blocks(const GlobalRow *node, int size) {
    int64_t at[LARGEST_NODE] = {0};
    for (int64_t blocks = 0;; blocks++) {
        int64_t least = INT64_MAX;
        for (int p = 0; p < size; p++)
            least = at[p] < node[p].count ? min64(least, node[p].column[at[p]]) : least;
        if (least == INT64_MAX)
            return blocks;
        for (int64_t p = 0, beyond = least - least % size + size; p < size; p++)
            while (at[p] < node[p].count && node[p].column[at[p]] < beyond)
                at[p]++;
    }
}

static void read_signs(const GlobalRow *window, NodeSigns *signs) {
    signs->rows += WINDOW;
    for (int i = 0; i < WINDOW; i++)
        signs->entries += window[i].count;
    for (int size = 2; size <= LARGEST_NODE; size++)
        for (int i = 0; i < WINDOW; i += size)
            signs->blocks[size] += count_blocks(window + i, size);
    for (int reach = 0; reach <= MOST_REACH; reach++) {
        for (int first = 0, end; first < WINDOW; first = end) {
            for (end = first + 1; end < WINDOW && are_alike(&window[end], &window[end - 1], reach);)
                end++;
            if (end - first > LARGEST_NODE)
                continue;
            signs->runs[reach][end - first]++;
            signs->out_of_step[reach][end - first] += first % (end - first) != 0;
        }
    }
}

// The windows lie evenly in the whole matrix, and one that two ranks share is left out.
static NodeSigns sample_signs(HostRows rows) {
    Device *host = rows.halo->device;
    const int64_t windows = halo_global_count(rows.halo) / WINDOW,
                  sampled = min64(windows, WINDOWS_OF_ALL_RANKS);
    GlobalRow *window = host_alloc(&host->error, WINDOW, sizeof *window);
    NodeSigns signs = {0};
    for (int64_t w = 0; window && w < sampled; w++) {
        const int64_t first = w * windows / sampled * WINDOW - rows.halo->first[own_rank(host->ranks)];
        if (first < 0 || first + WINDOW > rows.a->rows)
            continue;
        for (int i = 0; i < WINDOW; i++)
            read_row(rows, (int32_t)first + i, &window[i]);
        read_signs(window, &signs);
    }
    free(window);
    ranks_reduce(host->ranks, &host->error, &signs, sizeof signs / sizeof(int64_t), ITEM_INT64, REDUCE_SUM);
    return signs;
}

enum { EVENLY_SPACED = -1 };

typedef struct {
    int size, reach;
} NodeSpacing;

static NodeSpacing spacing_from(const NodeSigns *signs, int64_t rows, int wanted) {
    const int most_reach = wanted && rows % wanted == 0 ? 0 : MOST_REACH;
    for (int reach = 0; reach <= most_reach; reach++) {
        for (int size = LARGEST_NODE; size > reach && size > 1; size--) {
            const double runs = (double)signs->runs[reach][size];
            if ((wanted && size != wanted) || runs * size <= SHARE_IN_RUNS * (double)signs->rows)
                continue;
            const bool even =
                rows % size == 0 && (double)signs->out_of_step[reach][size] <= SHARE_OUT_OF_STEP * runs;
            return (NodeSpacing){size, even ? EVENLY_SPACED : reach};
        }
    }
    NodeSpacing best = {wanted ? wanted : 1, EVENLY_SPACED};
    double fullest = 0;
    for (int size = 2; size <= LARGEST_NODE && !wanted && signs->entries > 0; size++) {
        const double fill = (double)signs->entries / (double)(signs->blocks[size] * size * size);
        if (rows % size == 0 && fill > 1.0 / size + FILL_OF_NODES && fill >= fullest) {
            best.size = size;
            fullest = fill;
        }
    }
    return best;
}

// From the nearest earlier rank that has rows.
static void fetch_row_before(HostRows rows, GlobalRow *before) {
    Device *host = rows.halo->device;
    const int ranks = rank_count(host->ranks);
    const int64_t next = rows.halo->first[own_rank(host->ranks) + 1];
    Parcels out = {host_zeroed(&host->error, ranks + 1, sizeof *out.start), before}, in;
    if (out.start && rows.a->rows > 0 && next < halo_global_count(rows.halo)) {
        read_row(rows, rows.a->rows - 1, before);
        for (int r = rank_holding(rows.halo->first, ranks, next); r < ranks; r++)
            out.start[r + 1] = 1;
    }
    if (ranks_exchange(host->ranks, &host->error, out, sizeof *before, &in) && in.start[ranks] > 0)
        memcpy(before, in.items, sizeof *before);
    else
        before->count = 0;
    free(out.start);
    parcels_free(&in);
}

// A run of like rows is cut into whole nodes, but one that began on an earlier rank stays with it.
static void follow_runs(HostRows rows, NodeSpacing spacing, bool whole, RowNodes *nodes) {
    GlobalRow *pair = host_zeroed(&rows.halo->device->error, 2, sizeof *pair);
    if (!pair)
        return;
    if (!whole)
        fetch_row_before(rows, &pair[1]);
    for (int32_t i = 0, run = 0; i < rows.a->rows; i++) {
        read_row(rows, i, &pair[i % 2]);
        run = are_alike(&pair[0], &pair[1], spacing.reach) && run < WINDOW - 1 ? run + 1 : 0;
        if (run == 0 || (nodes->count > 0 && run % spacing.size == 0))
            nodes->first_row[nodes->count++] = i;
    }
    free(pair);
}

RowNodes find_row_nodes(HostRows rows, int size, bool whole) {
    Device *host = rows.halo->device;
    const NodeSigns signs = sample_signs(rows);
    const NodeSpacing spacing = spacing_from(&signs, halo_global_count(rows.halo), size);
    const int64_t first = whole ? 0 : rows.halo->first[own_rank(host->ranks)];
    RowNodes nodes = {0,
                      device_ok(host) ? host_alloc(&host->error, rows.a->rows + 1, sizeof(int32_t)) : NULL};
    if (!nodes.first_row)
        return nodes;
    if (spacing.reach != EVENLY_SPACED)
        follow_runs(rows, spacing, whole, &nodes);
    else
        for (int64_t i = (spacing.size - first % spacing.size) % spacing.size; i < rows.a->rows;
             i += spacing.size)
            nodes.first_row[nodes.count++] = (int32_t)i;
    nodes.first_row[nodes.count] = rows.a->rows;
    return nodes;
}
