// Checksums find the vertices whose edges in and out differ, so a nearly symmetric graph sends little.
#include "matrices/partition/reverse_edges.h"

#include <stdlib.h>

#include "matrices/partition/route.h"
#include "runtime/hash.h"
#include "runtime/memory.h"

// Each end's number on its own rank.
typedef struct {
    int32_t reader, read;
} Reading;

static void add_ghost_sums(const Halo *halo, uint32_t *sum) {
    Device *host = halo->device;
    const int64_t sent = halo->sent.start[rank_count(host->ranks)];
    uint32_t *others = host_alloc(&host->error, sent, sizeof *others);
    if (exchange_known(host, (Parcels){halo->ghost_start, sum + halo->own}, sizeof *sum,
                       (Parcels){halo->sent.start, others}))
        for (int64_t i = 0; i < sent; i++)
            sum[((const int32_t *)halo->sent.items)[i]] += others[i];
    free(others);
}

// For free(): not zero for each such vertex and ghost.
static uint32_t *find_lopsided(const WeightedGraph *graph) {
    Error *error = &graph->halo->device->error;
    uint32_t *mark = host_alloc(error, vertices_and_ghosts(graph), sizeof *mark);
    uint32_t *sum = host_zeroed(error, vertices_and_ghosts(graph), sizeof *sum);
    if (mark && sum) {
        for (int32_t v = 0; v < vertices_and_ghosts(graph); v++)
            mark[v] = (uint32_t)random_bits(0, (uint64_t)halo_global_number(graph->halo, v));
        for (int32_t v = 0; v < graph->vertices; v++) {
            for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
                sum[v] += mark[graph->neighbour[k]];
                sum[graph->neighbour[k]] -= mark[v];
            }
        }
        add_ghost_sums(graph->halo, sum);
        halo_share_on_host(graph->halo, sum, sizeof *sum);
    }
    free(mark);
    return sum;
}

// Counts in next[r], and lists from there too once there is a `list`.
static void list_readings(const WeightedGraph *graph, const uint32_t *lopsided, int64_t *next,
                          Reading *list) {
    const Halo *halo = graph->halo;
    for (int32_t v = 0; v < graph->vertices; v++) {
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
            if (!lopsided[graph->neighbour[k]])
                continue;
            const int64_t read = halo_global_number(halo, graph->neighbour[k]);
            const int rank = rank_holding(halo->first, rank_count(halo->device->ranks), read);
            if (list)
                list[next[rank]] = (Reading){v, (int32_t)(read - halo->first[rank])};
            next[rank]++;
        }
    }
}

static bool exchange_readings(const WeightedGraph *graph, Parcels *in) {
    Device *host = graph->halo->device;
    const int ranks = rank_count(host->ranks);
    uint32_t *lopsided = find_lopsided(graph);
    Parcels out = {host_zeroed(&host->error, ranks + 2, sizeof *out.start), NULL};
    if (device_ok(host)) {
        list_readings(graph, lopsided, out.start + 2, NULL);
        for (int r = 0; r < ranks; r++)
            out.start[r + 2] += out.start[r + 1];
        out.items = host_alloc(&host->error, out.start[ranks + 1], sizeof(Reading));
    }
    if (out.items && out.start[ranks + 1] > 0)
        list_readings(graph, lopsided, out.start + 1, out.items);
    free(lopsided);
    const bool exchanged = ranks_exchange(host->ranks, &host->error, out, sizeof(Reading), in);
    parcels_free(&out);
    return exchanged && ranks_any(host->ranks, &host->error, in->start[ranks] > 0);
}

// `local` gets the new number of each old vertex and ghost, and then of each reader.
static Halo *widen_halo(const WeightedGraph *graph, Parcels readings, int32_t *local) {
    const Halo *halo = graph->halo;
    Device *host = halo->device;
    const int64_t known = vertices_and_ghosts(graph), count = known + readings.start[rank_count(host->ranks)];
    int64_t *number = host_alloc(&host->error, count, sizeof *number);
    for (int32_t v = 0; number && v < known; v++)
        number[v] = halo_global_number(halo, v);
    for (int r = 0; number && r < rank_count(host->ranks); r++)
        for (int64_t i = readings.start[r]; i < readings.start[r + 1]; i++)
            number[known + i] = halo->first[r] + ((const Reading *)readings.items)[i].reader;
    Halo *wider = halo_of_columns(host, halo->own, (GlobalColumns){number, count, 0, true}, local);
    free(number);
    return wider;
}

// Leaves each vertex's start at the end of its edges.
static void place_edges(const WeightedGraph *graph, const Reading *readings, int64_t count,
                        const int32_t *local, WeightedGraph *both) {
    int64_t *next = both->start;
    for (int64_t i = 0; i < count; i++)
        next[readings[i].read + 1]++;
    for (int32_t v = 0; v < graph->vertices; v++) {
        next[v + 1] += next[v] + graph->start[v + 1] - graph->start[v];
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
            both->neighbour[next[v]++] = local[graph->neighbour[k]];
    }
    for (int64_t i = 0; i < count; i++)
        both->neighbour[next[readings[i].read]++] = local[vertices_and_ghosts(graph) + i];
}

// `latest` is zeroed.
static void drop_repeats(WeightedGraph *graph, int32_t *latest) {
    int64_t kept = 0, k = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        const int64_t end = graph->start[v];
        for (graph->start[v] = kept; k < end; k++) {
            const int32_t u = graph->neighbour[kept] = graph->neighbour[k];
            kept += latest[u] != v + 1;
            latest[u] = v + 1;
        }
    }
    graph->start[graph->vertices] = kept;
}

static void merge_readings(WeightedGraph *graph, Parcels readings) {
    Device *host = graph->halo->device;
    const int64_t count = readings.start[rank_count(host->ranks)];
    int32_t *local = host_alloc(&host->error, vertices_and_ghosts(graph) + count, sizeof *local);
    WeightedGraph both = {.halo = widen_halo(graph, readings, local), .vertices = graph->vertices};
    both.start = host_zeroed(&host->error, graph->vertices + INT64_C(1), sizeof *both.start);
    both.neighbour = host_alloc(&host->error, graph->start[graph->vertices] + count, sizeof *both.neighbour);
    int32_t *latest =
        both.halo ? host_zeroed(&host->error, vertices_and_ghosts(&both), sizeof *latest) : NULL;
    if (latest && device_ok(host)) {
        place_edges(graph, readings.items, count, local, &both);
        drop_repeats(&both, latest);
        both.weight = graph->weight;
        graph->weight = NULL;
        weighted_graph_free(graph);
        *graph = both;
    } else {
        weighted_graph_free(&both);
    }
    free(local);
    free(latest);
}

void add_reverse_edges(WeightedGraph *graph) {
    Parcels readings;
    if (exchange_readings(graph, &readings))
        merge_readings(graph, readings);
    parcels_free(&readings);
}
