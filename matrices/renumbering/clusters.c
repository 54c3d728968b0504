// Clusters grow from hashed seeds, and are contracted to the vertices of the next level. Then each level is
// sorted by the order of the one above.
#include "matrices/renumbering/clusters_loops.h"
#include "runtime/primitives.h"

// Clusters have about 16 nodes, as a cache line of x does, and then about 8 clusters, until a few are left.
enum { SEED_BITS = 4, COARSE_SEED_BITS = 3, TOP_CLUSTERS = 8, COARSE_LANES = 8 };

// A solid mesh is covered in a few rounds, and its clusters' near links suffice. A thin graph, such as a
// plane mesh or a chain, needs more rounds and all of its links.
enum { SOLID_NEIGHBOURS = 10, SOLID_ROUNDS = 4, SOLID_REACH = 2, THIN_ROUNDS = 12, THIN_REACH = 14 };

static int32_t count_clusters(const ClusterLevel *level) {
    return (int32_t)divide_up(level->vertices, 1 << level->seed_bits);
}

static void form_clusters(Device *device, ClusterLevel *level) {
    level->label = device_alloc(device, level->vertices, sizeof *level->label);
    device_fill(device, level->label, UNSET_BYTE, (size_t)level->vertices * sizeof *level->label);
    plant_cluster_seeds(device, (int64_t)count_clusters(level) * level->lanes, *level);
    for (int round = 2; round <= level->rounds; round++)
        grow_clusters(device, (int64_t)level->vertices * level->lanes, (ClusterGrowth){*level, round});
}

static ClusterLevel contract(Device *device, const ClusterLevel *level) {
    ClusterLevel coarse = {.vertices = count_clusters(level),
                           .lanes = device->is_gpu ? COARSE_LANES : 1,
                           .seed_bits = COARSE_SEED_BITS,
                           .rounds = level->rounds,
                           .reach = level->reach};
    const int64_t slots = (int64_t)coarse.vertices * NEIGHBOUR_SLOTS;
    coarse.neighbours = device_alloc(device, slots, sizeof *coarse.neighbours);
    device_fill(device, coarse.neighbours, UNSET_BYTE, (size_t)slots * sizeof *coarse.neighbours);
    link_clusters(device, (int64_t)level->vertices * level->lanes,
                  (ClusterLinking){*level, coarse.neighbours});
    return coarse;
}

static int32_t *sort_by_cluster(Device *device, const ClusterLevel *level, const int32_t *cluster_rank) {
    ClusterSorting job = {.level = *level, .cluster_rank = cluster_rank};
    job.rank = device_alloc(device, level->vertices, sizeof *job.rank);
    job.keys = device_alloc(device, level->vertices, sizeof *job.keys);
    job.order = device_alloc(device, level->vertices, sizeof *job.order);
    spread_cluster_ranks(device, level->vertices, job);
    key_by_cluster(device, (int64_t)level->vertices * level->lanes, job);
    sort_by_key(device, job.keys, key_bits_for(count_clusters(level)) + PLACE_BITS, job.order,
                sizeof *job.order, level->vertices);
    device_free_each(device, job.rank, job.keys);
    return job.order;
}

static int32_t *order_level(Device *device, ClusterLevel level) {
    form_clusters(device, &level);
    const int32_t clusters = count_clusters(&level);
    int32_t *cluster_rank = NULL;
    if (clusters > TOP_CLUSTERS) {
        const ClusterLevel coarse = contract(device, &level);
        int32_t *order = order_level(device, coarse);
        cluster_rank = device_alloc(device, clusters, sizeof *cluster_rank);
        rank_clusters(device, clusters, (ClusterRanking){order, cluster_rank});
        device_free_each(device, order, coarse.neighbours);
    }
    int32_t *order = sort_by_cluster(device, &level, cluster_rank);
    device_free_each(device, cluster_rank, level.label);
    return order;
}

int32_t *order_by_clusters(Device *device, const Csr *a, const Nodes *nodes) {
    const int64_t edges = a->nnz / nodes->size;
    const bool solid = edges >= (int64_t)SOLID_NEIGHBOURS * a->rows;
    return order_level(device, (ClusterLevel){.matrix = *a,
                                              .nodes = *nodes,
                                              .vertices = nodes->count,
                                              .lanes = lanes_for(device, a->rows, 2 * edges),
                                              .seed_bits = SEED_BITS,
                                              .rounds = solid ? SOLID_ROUNDS : THIN_ROUNDS,
                                              .reach = solid ? SOLID_REACH : THIN_REACH});
}
