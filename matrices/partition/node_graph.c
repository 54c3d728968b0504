// A hub gets no edges. It is in every part's halo wherever it goes, and would draw all its neighbours into
// one cluster.
#include "matrices/partition/node_graph.h"

#include <stdlib.h>

#include "matrices/partition/multilevel.h"
#include "matrices/partition/reverse_edges.h"
#include "runtime/memory.h"

// A hub's row, or its column on one rank, has so many times the mean entries.
enum { HUB_FACTOR = 16, SHORTEST_HUB = 256 };

typedef struct {
    HostRows rows;
    RowNodes nodes;
    WeightedGraph graph;
    int32_t *vertex_of; // each local column
    bool *is_hub;       // of each vertex and ghost
} NodeGraph;

static int64_t first_entry(const NodeGraph *g, int32_t node) {
    return g->rows.a->row_start[g->nodes.first_row[node]];
}

static void number_vertices(NodeGraph *g) {
    const Halo *halo = g->rows.halo;
    Device *host = halo->device;
    const int32_t columns = halo->own + halo->ghosts;
    int64_t *first = ranks_offsets(host->ranks, &host->error, g->nodes.count);
    int64_t *number = host_alloc(&host->error, columns, sizeof *number);
    g->vertex_of = host_alloc(&host->error, columns, sizeof *g->vertex_of);
    for (int32_t i = 0, begun = 0; first && number && i < halo->own; i++) {
        begun += i == g->nodes.first_row[begun];
        number[i] = first[own_rank(host->ranks)] + begun - 1;
    }
    if (halo_share_on_host(halo, number, sizeof *number))
        g->graph.halo =
            halo_of_columns(host, g->nodes.count, (GlobalColumns){number, columns, 0, true}, g->vertex_of);
    free(first);
    free(number);
}

static void find_hubs(NodeGraph *g) {
    const Csr *a = g->rows.a;
    Device *host = g->rows.halo->device;
    const int64_t mean = ranks_sum(host->ranks, &host->error, a->nnz) / halo_global_count(g->rows.halo);
    const int64_t hub_entries = max64(SHORTEST_HUB, HUB_FACTOR * (mean + 1));
    int32_t *readers = host_zeroed(&host->error, a->columns, sizeof *readers);
    g->is_hub = host_alloc(&host->error, vertices_and_ghosts(&g->graph), sizeof *g->is_hub);
    for (int32_t v = 0; g->is_hub && v < g->nodes.count; v++)
        g->is_hub[v] = first_entry(g, v + 1) - first_entry(g, v) >
                       hub_entries * (g->nodes.first_row[v + 1] - g->nodes.first_row[v]);
    if (halo_share_on_host(g->graph.halo, g->is_hub, sizeof *g->is_hub))
        for (int64_t k = 0; k < a->nnz; k++)
            if (++readers[a->column[k]] == hub_entries)
                g->is_hub[g->vertex_of[a->column[k]]] = true;
    free(readers);
}

// `latest` notes one past the last node that has an edge to each vertex.
static void list_edges(NodeGraph *g, int32_t *latest) {
    WeightedGraph *graph = &g->graph;
    const Csr *a = g->rows.a;
    int64_t edges = graph->start[0] = 0;
    for (int32_t v = 0; v < g->nodes.count; v++) {
        latest[v] = v + 1;
        for (int64_t k = first_entry(g, v), end = first_entry(g, v + 1); !g->is_hub[v] && k < end; k++) {
            const int32_t u = g->vertex_of[a->column[k]];
            if (latest[u] != v + 1 && !g->is_hub[u])
                graph->neighbour[edges++] = u;
            latest[u] = v + 1;
        }
        graph->start[v + 1] = edges;
        graph->weight[v] =
            (float)(work_before(a, g->nodes.first_row[v + 1]) - work_before(a, g->nodes.first_row[v]));
    }
}

static void build_graph(NodeGraph *g) {
    WeightedGraph *graph = &g->graph;
    Error *error = &g->rows.halo->device->error;
    graph->vertices = g->nodes.count;
    graph->start = host_alloc(error, graph->vertices + 1, sizeof *graph->start);
    graph->neighbour = host_alloc(error, g->rows.a->nnz, sizeof *graph->neighbour);
    graph->weight = host_alloc(error, graph->vertices, sizeof *graph->weight);
    int32_t *latest = host_zeroed(error, vertices_and_ghosts(graph), sizeof *latest);
    if (error->status == STATUS_OK)
        list_edges(g, latest);
    free(latest);
}

int32_t *partition_nodes(HostRows rows, RowNodes nodes) {
    Device *host = rows.halo->device;
    NodeGraph g = {rows, .nodes = nodes};
    number_vertices(&g);
    if (g.graph.halo)
        find_hubs(&g);
    if (g.graph.halo && device_ok(host))
        build_graph(&g);
    free(g.vertex_of);
    free(g.is_hub);
    if (g.graph.halo && device_ok(host))
        add_reverse_edges(&g.graph);
    int32_t *part = g.graph.halo && device_ok(host) ? partition_graph(&g.graph) : NULL;
    weighted_graph_free(&g.graph);
    return part;
}
