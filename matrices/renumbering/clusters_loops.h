#pragma once

#include "matrices/renumbering/clusters.h"
#include "runtime/hash.h"
#include "runtime/lanes.h"

// A label is the round in which a vertex was reached, above its cluster, so the least label is the nearest
// seed's. Arrays of labels and of neighbours start out filled with UNSET.
enum { CLUSTER_BITS = 27, UNSET_BYTE = 0x7f, UNSET = 0x7f7f7f7f };

// A cluster's neighbours are hashed into so many slots, as labels: where two collide, the nearer stays.
enum { NEIGHBOUR_SLOTS = 16 };

// A sort key is the rank of a vertex's cluster, above so many bits for its place there.
enum { PLACE_BITS = 5 };

// The vertices are the nodes of `matrix` or, where there are `neighbours`, the clusters of the level below.
typedef struct {
    Csr matrix;
    Nodes nodes;
    int32_t *neighbours;
    int32_t vertices;
    int lanes;     // that share a vertex
    int seed_bits; // each run of 2^seed_bits vertices has one seed, so the host knows how many there are
    int rounds;    // of growth from the seeds
    int reach;     // the most that the rounds of a link's two ends add up to
    int32_t *label;
} ClusterLevel;

typedef struct {
    int64_t first, end;
    int stride;
} EdgeRange;

LOOP_FUNCTION int32_t cluster_in(int32_t label) {
    return label & ((1 << CLUSTER_BITS) - 1);
}

// A node's first row stands for it, with one column of each block.
LOOP_FUNCTION EdgeRange edges_of_lane(const ClusterLevel *level, int64_t vertex, Lane lane) {
    if (level->neighbours) {
        const EdgeRange slots = {vertex * NEIGHBOUR_SLOTS + lane.index, (vertex + 1) * NEIGHBOUR_SLOTS,
                                 lane.count};
        return slots;
    }
    const int size = level->nodes.size;
    const int64_t *start =
        level->matrix.row_start + (level->nodes.first_row ? level->nodes.first_row[vertex] : vertex * size);
    const EdgeRange entries = {start[0] + (int64_t)lane.index * size, start[1], lane.count * size};
    return entries;
}

// An empty slot leads back to `vertex`.
LOOP_FUNCTION int32_t end_of_edge(const ClusterLevel *level, int64_t vertex, int64_t edge) {
    if (level->neighbours)
        return level->neighbours[edge] == UNSET ? (int32_t)vertex : cluster_in(level->neighbours[edge]);
    const int32_t column = level->matrix.column[edge];
    if (level->nodes.size == 1)
        return column;
    return (level->nodes.slot ? level->nodes.slot[column] : column) / level->nodes.size;
}

// A vertex that no seed reached goes with the seed of its run.
LOOP_FUNCTION int32_t cluster_of(const ClusterLevel *level, int32_t vertex) {
    const int32_t label = level->label[vertex];
    return label == UNSET ? vertex >> level->seed_bits : cluster_in(label);
}

// Rounds 0 and 1, from the seeds' side, since few vertices are seeds. A turn for each cluster's lanes.
LOOP(plant_cluster_seeds, ClusterLevel) {
    const Lane lane = lane_of(i, a.lanes);
    const int32_t cluster = (int32_t)lane.row, first = cluster << a.seed_bits;
    const uint32_t run = (uint32_t)min64(1 << a.seed_bits, a.vertices - first);
    const int32_t seed = first + (int32_t)(scramble_bits((uint32_t)cluster + (uint32_t)a.vertices) % run);
    if (lane.index == 0)
        atomic_min32(a.label + seed, cluster);
    const EdgeRange edges = edges_of_lane(&a, seed, lane);
    for (int64_t k = edges.first; k < edges.end; k += edges.stride)
        atomic_min32(a.label + end_of_edge(&a, seed, k), 1 << CLUSTER_BITS | cluster);
}

typedef struct {
    ClusterLevel level;
    int round;
} ClusterGrowth;

// In place: a label of this round counts as none, so it doesn't matter whether a turn sees it.
LOOP(grow_clusters, ClusterGrowth) {
    const Lane lane = lane_of(i, a.level.lanes);
    const int32_t this_round = a.round << CLUSTER_BITS;
    if (a.level.label[lane.row] < this_round)
        return;
    int32_t nearest = UNSET;
    const EdgeRange edges = edges_of_lane(&a.level, lane.row, lane);
    for (int64_t k = edges.first; k < edges.end; k += edges.stride) {
        const int32_t label = a.level.label[end_of_edge(&a.level, lane.row, k)];
        nearest = label < nearest ? label : nearest;
    }
    nearest = -lanes_max(lane, -nearest);
    if (lane.index == 0 && nearest < this_round)
        a.level.label[lane.row] = this_round | cluster_in(nearest);
}

typedef struct {
    ClusterLevel level;
    int32_t *neighbours; // of its clusters
} ClusterLinking;

// Vertices that no seed reached are beyond any reach, or they would link clusters that lie far apart.
LOOP(link_clusters, ClusterLinking) {
    const Lane lane = lane_of(i, a.level.lanes);
    const int32_t own = cluster_in(a.level.label[lane.row]),
                  own_round = a.level.label[lane.row] >> CLUSTER_BITS;
    if (own_round > a.level.reach)
        return;
    int32_t *slots = a.neighbours + (int64_t)own * NEIGHBOUR_SLOTS;
    const EdgeRange edges = edges_of_lane(&a.level, lane.row, lane);
    for (int64_t k = edges.first; k < edges.end; k += edges.stride) {
        const int32_t label = a.level.label[end_of_edge(&a.level, lane.row, k)], other = cluster_in(label);
        const int32_t distance = own_round + (label >> CLUSTER_BITS);
        if (other == own || distance > a.level.reach)
            continue;
        const int32_t link = distance << CLUSTER_BITS | other;
        int32_t *slot =
            slots + scramble_bits((uint32_t)other + 0x9e3779b9U * (uint32_t)own) % NEIGHBOUR_SLOTS;
        if (link < *(volatile int32_t *)slot)
            atomic_min32(slot, link);
    }
}

typedef struct {
    ClusterLevel level;
    const int32_t *cluster_rank; // NULL at the top, where clusters stay in order
    int32_t *rank;               // of each vertex's cluster
    uint64_t *keys;
    int32_t *order;
} ClusterSorting;

LOOP(spread_cluster_ranks, ClusterSorting) {
    const int32_t cluster = cluster_of(&a.level, (int32_t)i);
    a.rank[i] = a.cluster_rank ? a.cluster_rank[cluster] : cluster;
}

// Within a cluster, the vertices that border on earlier clusters come first, and those that border on later
// ones last.
LOOP(key_by_cluster, ClusterSorting) {
    const Lane lane = lane_of(i, a.level.lanes);
    const int32_t own = a.rank[lane.row];
    const EdgeRange edges = edges_of_lane(&a.level, lane.row, lane);
    int32_t lean = 0, count = 0;
    for (int64_t k = edges.first; k < edges.end; k += edges.stride) {
        const int32_t neighbour = end_of_edge(&a.level, lane.row, k), rank = a.rank[neighbour];
        lean += (rank > own) - (rank < own);
        count += neighbour != lane.row;
    }
    lean = (int32_t)lanes_sum(lane, lean);
    count = (int32_t)lanes_sum(lane, count);
    if (lane.index != 0)
        return;
    const int32_t place = (lean + count) * (1 << PLACE_BITS) / (2 * count + 1);
    a.keys[lane.row] = (uint64_t)own << PLACE_BITS | (uint64_t)place;
    a.order[lane.row] = (int32_t)lane.row;
}

typedef struct {
    const int32_t *order;
    int32_t *rank;
} ClusterRanking;

LOOP(rank_clusters, ClusterRanking) {
    a.rank[a.order[i]] = (int32_t)i;
}
