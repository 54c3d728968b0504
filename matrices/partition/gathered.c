// Recursive bisection. Each rank follows only the halves that lead to its own part.
#include "matrices/partition/gathered.h"

#include <stdlib.h>

#include "matrices/partition/bisect.h"
#include "runtime/memory.h"

// The piece of the whole graph that is still to be cut, with edges both ways.
typedef struct {
    int32_t vertices;
    int64_t *number; // of each in the whole
    Link *links;
    int64_t count;
} GraphPiece;

static Parcels gather_links(const WeightedGraph *graph) {
    Device *host = graph->halo->device;
    Link *links = host_alloc(&host->error, graph->vertices + graph->start[graph->vertices], sizeof *links);
    int64_t count = 0;
    for (int32_t v = 0; links && v < graph->vertices; v++) {
        const int32_t from = (int32_t)halo_global_number(graph->halo, v);
        links[count++] = (Link){from, from, graph->weight[v]};
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
            links[count++] =
                (Link){halo_global_number(graph->halo, graph->neighbour[k]), from, strength_of(graph, k)};
    }
    Parcels all;
    ranks_gather(host->ranks, &host->error, links, count, sizeof *links, &all);
    free(links);
    return all;
}

static GraphPiece gather_whole(const WeightedGraph *graph) {
    Device *host = graph->halo->device;
    Parcels all = gather_links(graph);
    const int64_t given = all.start ? all.start[rank_count(host->ranks)] : 0;
    GraphPiece whole = {.vertices = (int32_t)halo_global_count(graph->halo)};
    whole.number = host_alloc(&host->error, whole.vertices, sizeof *whole.number);
    whole.links = host_alloc(&host->error, 2 * given, sizeof *whole.links);
    for (int32_t v = 0; whole.number && v < whole.vertices; v++)
        whole.number[v] = v;
    for (int64_t k = 0; whole.links && k < given; k++) {
        const Link link = whole.links[whole.count++] = ((const Link *)all.items)[k];
        if (link.to != link.from)
            whole.links[whole.count++] = (Link){link.from, (int32_t)link.to, link.amount};
    }
    parcels_free(&all);
    return whole;
}

// Overwrites `side`.
static void keep_side(GraphPiece *piece, int32_t *side, int32_t wanted) {
    int32_t *new_number = side, vertices = 0;
    for (int32_t v = 0; v < piece->vertices; v++) {
        new_number[v] = side[v] == wanted ? vertices++ : -1;
        if (new_number[v] >= 0)
            piece->number[new_number[v]] = piece->number[v];
    }
    int64_t count = 0;
    for (int64_t k = 0; k < piece->count; k++) {
        const Link link = {new_number[piece->links[k].to], new_number[piece->links[k].from],
                           piece->links[k].amount};
        if (link.to >= 0 && link.from >= 0)
            piece->links[count++] = link;
    }
    piece->vertices = vertices;
    piece->count = count;
}

static void cut_down_to_own_part(Device *host, GraphPiece *piece) {
    Ranks *ranks = host->ranks;
    host->ranks = NULL; // each works alone here
    for (int place = own_rank(ranks), parts = rank_count(ranks); parts > 1 && piece->vertices > 0;) {
        const int lower = parts / 2, upper = place >= lower;
        WeightedGraph graph;
        int32_t *side = graph_from_links(host, piece->vertices, piece->links, piece->count, &graph)
                            ? bisect(&graph, (double)lower / parts)
                            : NULL;
        weighted_graph_free(&graph);
        if (!side)
            break;
        keep_side(piece, side, upper);
        free(side);
        place -= upper ? lower : 0;
        parts = upper ? parts - lower : lower;
    }
    host->ranks = ranks;
}

int32_t *partition_gathered(const WeightedGraph *graph) {
    Device *host = graph->halo->device;
    const int64_t count = halo_global_count(graph->halo);
    GraphPiece piece = gather_whole(graph);
    int64_t *owner = host_zeroed(&host->error, count, sizeof *owner);
    if (device_ok(host))
        cut_down_to_own_part(host, &piece);
    for (int32_t v = 0; device_ok(host) && v < piece.vertices; v++)
        owner[piece.number[v]] = own_rank(host->ranks);
    int32_t *part = ranks_reduce(host->ranks, &host->error, owner, (int)count, ITEM_INT64, REDUCE_MAX)
                        ? host_alloc(&host->error, vertices_and_ghosts(graph), sizeof *part)
                        : NULL;
    for (int32_t v = 0; part && v < vertices_and_ghosts(graph); v++)
        part[v] = (int32_t)owner[halo_global_number(graph->halo, v)];
    free(owner);
    free(piece.number);
    free(piece.links);
    return part;
}
