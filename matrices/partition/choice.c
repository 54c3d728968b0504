// The candidates are the given shares in whole nodes, even shares in the same order, and a cut of the graph.
// The first two keep what a grid's or a caller's order is worth, so the next is taken only if clearly better.
#include "matrices/partition/choice.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/partition/node_graph.h"
#include "runtime/memory.h"

// Smaller systems wait on latency, whatever their halos.
enum { LEAST_ROWS = 2000, LEAST_ROWS_PER_RANK = 100 };

// The busiest rank's work over the mean.
static const double BALANCED = 1.15;

// A new sharing may leave at most these shares of the halos, or of the busiest rank's work.
static const double HALO_LEFT = 0.7, WORK_LEFT = 0.9;

// A 3D mesh in P parts of n rows with d entries has halos of about c (1 - P^(-1/3)) n^(2/3) d^(1/3) rows. c
// is 3 for a grid's cubes and 10 for its 16 slabs.
static const double SMALL_HALO_FACTOR = 12, MOST_SMALL_HALO = 0.5;

typedef struct {
    int32_t *owner; // of each row and ghost; NULL for no candidate
    double halo, imbalance;
} Ownership;

// Rows before a rank's first node go with the last node of the ranks before it.
static int32_t *owners_of_rows(HostRows rows, RowNodes nodes, const int32_t *of_node) {
    Device *host = rows.halo->device;
    const int rank = own_rank(host->ranks);
    int32_t *owner = host_alloc(&host->error, rows.a->columns, sizeof *owner);
    int64_t *last = host_zeroed(&host->error, rank_count(host->ranks), sizeof *last), before = 0;
    if (last)
        last[rank] = nodes.count > 0 ? of_node[nodes.count - 1] : -1;
    if (ranks_reduce(host->ranks, &host->error, last, rank_count(host->ranks), ITEM_INT64, REDUCE_SUM) &&
        last) {
        for (int r = 0; r < rank; r++)
            before = last[r] >= 0 ? last[r] : before;
        for (int32_t i = 0, begun = 0; i < rows.a->rows; i++) {
            begun += i == nodes.first_row[begun];
            owner[i] = begun > 0 ? of_node[begun - 1] : (int32_t)before;
        }
    }
    free(last);
    if (halo_share_on_host(rows.halo, owner, sizeof *owner))
        return owner;
    free(owner);
    return NULL;
}

// Counts the other ranks that each row reads, which for a symmetric pattern sum to the halos.
static int64_t count_halo(const Csr *a, const int32_t *owner, int32_t *latest) {
    int64_t halo = 0;
    for (int32_t i = 0; i < a->rows; i++) {
        latest[owner[i]] = i + 1;
        for (int64_t k = a->row_start[i]; k < a->row_start[i + 1]; k++) {
            halo += latest[owner[a->column[k]]] != i + 1;
            latest[owner[a->column[k]]] = i + 1;
        }
    }
    return halo;
}

// Uses up `of_node`, which may be NULL.
static Ownership assess(HostRows rows, RowNodes nodes, int32_t *of_node) {
    Device *host = rows.halo->device;
    const int ranks = rank_count(host->ranks);
    Ownership result = {.owner = of_node ? owners_of_rows(rows, nodes, of_node) : NULL};
    free(of_node);
    int64_t *work = host_zeroed(&host->error, ranks + 1, sizeof *work), most = 0, total = 0;
    int32_t *latest = host_zeroed(&host->error, ranks, sizeof *latest);
    if (result.owner && work && latest) {
        for (int32_t i = 0; i < rows.a->rows; i++)
            work[result.owner[i]] += work_before(rows.a, i + 1) - work_before(rows.a, i);
        work[ranks] = count_halo(rows.a, result.owner, latest);
        ranks_reduce(host->ranks, &host->error, work, ranks + 1, ITEM_INT64, REDUCE_SUM);
        for (int r = 0; r < ranks; r++) {
            most = max64(most, work[r]);
            total += work[r];
        }
        result.halo = (double)work[ranks];
        result.imbalance = (double)most * ranks / (double)total;
    }
    free(work);
    free(latest);
    return result;
}

static int32_t *given_shares(Device *host, RowNodes nodes) {
    int32_t *of_node = host_alloc(&host->error, nodes.count, sizeof *of_node);
    for (int32_t v = 0; of_node && v < nodes.count; v++)
        of_node[v] = own_rank(host->ranks);
    return of_node;
}

static int32_t *even_shares(HostRows rows, RowNodes nodes) {
    Device *host = rows.halo->device;
    const int ranks = rank_count(host->ranks);
    int64_t *before = ranks_offsets(host->ranks, &host->error, work_before(rows.a, rows.a->rows));
    int32_t *of_node = before ? host_alloc(&host->error, nodes.count, sizeof *of_node) : NULL;
    for (int32_t v = 0; of_node && v < nodes.count; v++) {
        const int64_t within =
            work_before(rows.a, nodes.first_row[v]) + work_before(rows.a, nodes.first_row[v + 1]);
        const int64_t middle = before[own_rank(host->ranks)] + within / 2;
        of_node[v] = (int32_t)(middle / (before[ranks] / ranks + 1));
    }
    free(before);
    return of_node;
}

static double small_halo(HostRows rows) {
    Device *host = rows.halo->device;
    const double ranks = rank_count(host->ranks), count = (double)halo_global_count(rows.halo);
    const double entries = (double)ranks_sum(host->ranks, &host->error, rows.a->nnz) / count;
    const double share = SMALL_HALO_FACTOR * (1 - 1 / cbrt(ranks)) * cbrt(entries * ranks / count);
    return count * fmin(share, MOST_SMALL_HALO);
}

static bool take_if(bool better, Ownership candidate, Ownership *best) {
    better = better && candidate.owner;
    free(better ? best->owner : candidate.owner);
    if (better)
        *best = candidate;
    return better;
}

static bool improve_on(HostRows rows, RowNodes nodes, Ownership *best) {
    Device *host = rows.halo->device;
    const double small = small_halo(rows);
    bool improved = false;
    if (best->imbalance > BALANCED) {
        const Ownership even = assess(rows, nodes, even_shares(rows, nodes));
        improved = take_if(even.imbalance <= WORK_LEFT * best->imbalance, even, best);
    }
    // The ranks' mathematical libraries may round apart.
    if (ranks_any(host->ranks, &host->error, best->halo > small) && device_ok(host)) {
        const Ownership cut = assess(rows, nodes, partition_nodes(rows, nodes));
        improved |=
            take_if(cut.halo <= HALO_LEFT * best->halo && cut.imbalance <= fmax(BALANCED, best->imbalance),
                    cut, best);
    }
    return improved;
}

int32_t *choose_owners(HostRows rows, RowNodes nodes) {
    Device *host = rows.halo->device;
    const int64_t least = max64(LEAST_ROWS, (int64_t)LEAST_ROWS_PER_RANK * rank_count(host->ranks));
    Ownership best = assess(rows, nodes, given_shares(host, nodes));
    bool moves = ranks_any(host->ranks, &host->error, nodes.first_row[0] > 0);
    if (device_ok(host) && halo_global_count(rows.halo) >= least)
        moves |= improve_on(rows, nodes, &best);
    if (device_agree(host) && moves)
        return best.owner;
    free(best.owner);
    return NULL;
}
