#include "matrices/partition/graph.h"

#include <stdlib.h>

#include "runtime/memory.h"

void weighted_graph_free(WeightedGraph *graph) {
    halo_destroy(graph->halo);
    free(graph->start);
    free(graph->neighbour);
    free(graph->strength);
    free(graph->weight);
    *graph = (WeightedGraph){0};
}

// Uses graph->start as its cursors, and leaves each at the end of its vertex's edges.
static void place_links(WeightedGraph *graph, const Link *links, int64_t count, const int32_t *to) {
    int64_t *next = graph->start;
    for (int64_t k = 0; k < count; k++)
        next[links[k].from + 1]++;
    for (int32_t v = 0; v < graph->vertices; v++)
        next[v + 1] += next[v];
    for (int64_t k = 0; k < count; k++) {
        const int64_t edge = next[links[k].from]++;
        graph->neighbour[edge] = to[k];
        graph->strength[edge] = links[k].amount;
    }
}

// `latest` is zeroed, and notes one past the last edge to each vertex.
static void merge_placed_links(WeightedGraph *graph, int64_t *latest) {
    int64_t kept = 0, k = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        const int64_t end = graph->start[v];
        for (graph->start[v] = kept; k < end; k++) {
            const int32_t u = graph->neighbour[k];
            if (u == v) {
                graph->weight[v] += graph->strength[k];
            } else if (latest[u] > graph->start[v]) {
                graph->strength[latest[u] - 1] += graph->strength[k];
            } else {
                graph->neighbour[kept] = u;
                graph->strength[kept] = graph->strength[k];
                latest[u] = ++kept;
            }
        }
    }
    graph->start[graph->vertices] = kept;
}

static Halo *number_links(Device *host, int32_t vertices, const Link *links, int64_t count, int32_t *local) {
    int64_t *global = host_alloc(&host->error, count, sizeof *global);
    for (int64_t k = 0; global && k < count; k++)
        global[k] = links[k].to;
    Halo *halo = device_ok(host)
                     ? halo_of_columns(host, vertices, (GlobalColumns){global, count, 0, true}, local)
                     : NULL;
    free(global);
    return halo;
}

bool graph_from_links(Device *host, int32_t vertices, const Link *links, int64_t count,
                      WeightedGraph *graph) {
    Error *error = &host->error;
    int32_t *to = host_alloc(error, count, sizeof *to);
    *graph = (WeightedGraph){number_links(host, vertices, links, count, to),
                             vertices,
                             host_zeroed(error, vertices + INT64_C(1), sizeof *graph->start),
                             host_alloc(error, count, sizeof *graph->neighbour),
                             host_alloc(error, count, sizeof *graph->strength),
                             host_zeroed(error, vertices, sizeof *graph->weight)};
    int64_t *latest = graph->halo ? host_zeroed(error, vertices_and_ghosts(graph), sizeof *latest) : NULL;
    const bool made = latest && device_ok(host);
    if (made) {
        place_links(graph, links, count, to);
        merge_placed_links(graph, latest);
    } else {
        weighted_graph_free(graph);
    }
    free(to);
    free(latest);
    return made;
}

bool sort_into_buckets(Error *error, const int32_t *key, int32_t count, int32_t keys, Buckets *buckets) {
    int64_t *start = host_zeroed(error, keys + INT64_C(2), sizeof *start);
    *buckets = (Buckets){start, host_alloc(error, count, sizeof *buckets->item)};
    if (!start || !buckets->item) {
        buckets_free(buckets);
        return false;
    }
    for (int32_t i = 0; i < count; i++)
        start[key[i] + INT64_C(2)]++;
    for (int64_t k = 0; k < keys; k++)
        start[k + 2] += start[k + 1];
    for (int32_t i = 0; i < count; i++)
        buckets->item[start[key[i] + 1]++] = i;
    return true;
}

void buckets_free(Buckets *buckets) {
    free(buckets->start);
    free(buckets->item);
    *buckets = (Buckets){0};
}
