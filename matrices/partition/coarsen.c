// Clusters grow from seeds that a hash picks, so ranks need to exchange nothing but labels.
#include "matrices/partition/coarsen.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/hash.h"
#include "runtime/memory.h"

// A cluster belongs to its seed's rank. Until all are counted, its label is that rank and its number there.
enum { UNLABELLED = -1, RANK_SHIFT = 32 };

// Seeds are sown so often, and grow by so many layers each time.
enum { SOWINGS = 2, LAYERS = 2 };

// Vertices without edges are lumped in their order, at most so many together.
enum { LARGEST_LUMP = 16 };

typedef struct {
    const WeightedGraph *graph;
    uint32_t *lot;  // of each vertex and ghost
    int64_t *label; // likewise
    int64_t *joined;
    int32_t clusters;
} SeededClusters;

static bool has_edges(const WeightedGraph *graph, int32_t v) {
    return graph->start[v + 1] > graph->start[v];
}

static int64_t new_cluster(SeededClusters *growth) {
    return (int64_t)own_rank(growth->graph->halo->device->ranks) << RANK_SHIFT | growth->clusters++;
}

// Among its unlabelled neighbours, and no other is labelled.
static bool has_lowest_lot(const SeededClusters *growth, int32_t v) {
    const WeightedGraph *graph = growth->graph;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        const int32_t u = graph->neighbour[k];
        if (growth->lot[u] < growth->lot[v] || growth->label[u] != UNLABELLED)
            return false;
    }
    return true;
}

static void sow(SeededClusters *growth, double sure_lot) {
    const WeightedGraph *graph = growth->graph;
    for (int32_t v = 0; v < graph->vertices; v++)
        if (growth->label[v] == UNLABELLED && has_edges(graph, v) &&
            (growth->lot[v] < sure_lot || has_lowest_lot(growth, v)))
            growth->label[v] = new_cluster(growth);
}

static int64_t strongest_label(const SeededClusters *growth, int32_t v) {
    const WeightedGraph *graph = growth->graph;
    Ties ties;
    ties.count = 0;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
        if (growth->label[graph->neighbour[k]] != UNLABELLED)
            add_tie(&ties, growth->label[graph->neighbour[k]], strength_of(graph, k));
    int best = 0;
    for (int t = 1; t < ties.count; t++)
        best = ties.strength[t] > ties.strength[best] ? t : best;
    return ties.count ? ties.label[best] : UNLABELLED;
}

static void grow_one_layer(SeededClusters *growth) {
    const WeightedGraph *graph = growth->graph;
    halo_share_on_host(graph->halo, growth->label, sizeof *growth->label);
    for (int32_t v = 0; v < graph->vertices; v++)
        growth->joined[v] = growth->label[v] == UNLABELLED ? strongest_label(growth, v) : growth->label[v];
    memcpy(growth->label, growth->joined, (size_t)graph->vertices * sizeof *growth->label);
}

static void label_the_rest(SeededClusters *growth, int64_t lump_size) {
    int64_t lump = UNLABELLED, lumped = 0;
    for (int32_t v = 0; v < growth->graph->vertices; v++) {
        if (growth->label[v] != UNLABELLED)
            continue;
        const bool alone = has_edges(growth->graph, v);
        if (!alone && lumped++ % lump_size == 0)
            lump = new_cluster(growth);
        growth->label[v] = alone ? new_cluster(growth) : lump;
    }
}

static void grow_clusters(SeededClusters *growth, int64_t wanted, uint64_t salt) {
    const Halo *halo = growth->graph->halo;
    const int64_t count = halo_global_count(halo);
    for (int32_t v = 0; v < halo->own + halo->ghosts; v++) {
        growth->lot[v] = (uint32_t)random_bits(salt + (uint64_t)count, (uint64_t)halo_global_number(halo, v));
        growth->label[v] = UNLABELLED;
    }
    for (int sowing = 0; sowing < SOWINGS; sowing++) {
        sow(growth, sowing == 0 ? 0x1p32 * (double)wanted / (double)count : 0);
        for (int layer = 0; layer < LAYERS; layer++)
            grow_one_layer(growth);
    }
    label_the_rest(growth, max64(2, min64(LARGEST_LUMP, count / wanted)));
}

static void number_clusters(SeededClusters *growth, CoarseGraph *coarse) {
    const WeightedGraph *fine = growth->graph;
    Device *host = fine->halo->device;
    int64_t *first = ranks_offsets(host->ranks, &host->error, growth->clusters), *label = growth->label;
    for (int32_t v = 0; first && v < fine->vertices; v++)
        label[v] = first[label[v] >> RANK_SHIFT] + (uint32_t)label[v];
    free(first);
    if (halo_share_on_host(fine->halo, label, sizeof *label))
        coarse->clusters =
            halo_of_columns(host, growth->clusters,
                            (GlobalColumns){label, vertices_and_ghosts(fine), 0, true}, coarse->cluster_of);
}

static void find_clusters(const WeightedGraph *fine, int64_t wanted, uint64_t salt, CoarseGraph *coarse) {
    Error *error = &fine->halo->device->error;
    SeededClusters growth = {fine, host_alloc(error, vertices_and_ghosts(fine), sizeof *growth.lot),
                             host_alloc(error, vertices_and_ghosts(fine), sizeof *growth.label),
                             .joined = host_alloc(error, fine->vertices, sizeof *growth.joined)};
    coarse->cluster_of = host_alloc(error, vertices_and_ghosts(fine), sizeof *coarse->cluster_of);
    if (error->status == STATUS_OK) {
        grow_clusters(&growth, wanted, salt);
        number_clusters(&growth, coarse);
    }
    free(growth.lot);
    free(growth.label);
    free(growth.joined);
}

// What this rank's vertices add to the coarse graph.
typedef struct {
    const WeightedGraph *fine;
    const CoarseGraph *coarse;
    Buckets members;
    int64_t *latest; // one past the last link to each cluster
    Link *links;
    int64_t count, room;
} Contraction;

static bool make_room(Contraction *contraction, int64_t more) {
    if (contraction->count + more <= contraction->room)
        return true;
    const int64_t room = (contraction->count + more) * 3 / 2;
    Link *links =
        host_resize(&contraction->fine->halo->device->error, contraction->links, room, sizeof *links);
    if (links) {
        contraction->links = links;
        contraction->room = room;
    }
    return links;
}

static void link_cluster(Contraction *contraction, int32_t cluster, int64_t owners_first) {
    const WeightedGraph *fine = contraction->fine;
    const Halo *clusters = contraction->coarse->clusters;
    const int64_t first = contraction->count, number = halo_global_number(clusters, cluster);
    const int32_t from = (int32_t)(number - owners_first);
    for (int64_t m = contraction->members.start[cluster]; m < contraction->members.start[cluster + 1]; m++) {
        const int32_t v = contraction->members.item[m];
        if (!make_room(contraction, fine->start[v + 1] - fine->start[v] + 1))
            return;
        Link *links = contraction->links;
        if (contraction->count == first)
            links[contraction->count++] = (Link){number, from, 0};
        links[first].amount += fine->weight[v];
        for (int64_t k = fine->start[v]; k < fine->start[v + 1]; k++) {
            const int32_t to = contraction->coarse->cluster_of[fine->neighbour[k]];
            if (to == cluster)
                continue;
            if (contraction->latest[to] <= first) {
                links[contraction->count] = (Link){halo_global_number(clusters, to), from, 0};
                contraction->latest[to] = ++contraction->count;
            }
            links[contraction->latest[to] - 1].amount += strength_of(fine, k);
        }
    }
}

// In the order of their owners.
static void link_clusters(Contraction *contraction, int64_t *start) {
    const Halo *clusters = contraction->coarse->clusters;
    const Ranks *ranks = clusters->device->ranks;
    for (int r = 0; r < rank_count(ranks); r++) {
        const bool own = r == own_rank(ranks);
        const int64_t end = clusters->own + (own ? 0 : clusters->ghost_start[r + 1]);
        for (int64_t c = own ? 0 : clusters->own + clusters->ghost_start[r]; c < end; c++)
            link_cluster(contraction, (int32_t)c, clusters->first[r]);
        start[r + 1] = contraction->count;
    }
}

static void contract(const WeightedGraph *fine, CoarseGraph *coarse) {
    Device *host = fine->halo->device;
    const int32_t clusters = coarse->clusters->own + coarse->clusters->ghosts;
    Contraction contraction = {fine, coarse, .latest = host_zeroed(&host->error, clusters, sizeof(int64_t))};
    Parcels out = {host_zeroed(&host->error, rank_count(host->ranks) + 1, sizeof *out.start), NULL}, in;
    if (sort_into_buckets(&host->error, coarse->cluster_of, fine->vertices, clusters, &contraction.members) &&
        device_ok(host))
        link_clusters(&contraction, out.start);
    buckets_free(&contraction.members);
    free(contraction.latest);
    out.items = contraction.links;
    const bool exchanged = ranks_exchange(host->ranks, &host->error, out, sizeof(Link), &in);
    parcels_free(&out);
    if (exchanged)
        graph_from_links(host, coarse->clusters->own, in.items, in.start[rank_count(host->ranks)],
                         &coarse->graph);
    parcels_free(&in);
}

bool coarsen(const WeightedGraph *fine, int64_t wanted, uint64_t salt, CoarseGraph *coarse) {
    *coarse = (CoarseGraph){0};
    find_clusters(fine, wanted, salt, coarse);
    if (coarse->clusters)
        contract(fine, coarse);
    if (!coarse->graph.halo)
        coarse_graph_free(coarse);
    return coarse->graph.halo;
}

void coarse_graph_free(CoarseGraph *coarse) {
    weighted_graph_free(&coarse->graph);
    halo_destroy(coarse->clusters);
    free(coarse->cluster_of);
    *coarse = (CoarseGraph){0};
}

int32_t *project_to_finer(const CoarseGraph *coarse, const WeightedGraph *fine, const int32_t *values) {
    const Halo *clusters = coarse->clusters;
    Error *error = &clusters->device->error;
    int32_t *known = host_alloc(error, clusters->own + clusters->ghosts, sizeof *known), *projected = NULL;
    if (known) {
        memcpy(known, values, (size_t)clusters->own * sizeof *known);
        if (halo_share_on_host(clusters, known, sizeof *known))
            projected = host_alloc(error, vertices_and_ghosts(fine), sizeof *projected);
    }
    for (int32_t v = 0; projected && v < vertices_and_ghosts(fine); v++)
        projected[v] = known[coarse->cluster_of[v]];
    free(known);
    return projected;
}
