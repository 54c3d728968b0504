#include "matrices/partition/multilevel.h"

#include <math.h>
#include <stdlib.h>

#include "matrices/partition/borders.h"
#include "matrices/partition/coarsen.h"
#include "matrices/partition/gathered.h"

// The graph that every rank gathers has from one to three times so many vertices.
enum { LEAST_GATHERED = 2048, GATHERED_PER_RANK = 64 };

enum { FINEST_ROUNDS = 6, COARSE_ROUNDS = 12 };

// A mesh's clusters have about 15 neighbours. Where all is near all, as in a social network, they have ever
// more.
static const double MOST_NEIGHBOURS = 64;

static double mean_neighbours(const WeightedGraph *graph) {
    Device *host = graph->halo->device;
    return (double)ranks_sum(host->ranks, &host->error, graph->start[graph->vertices]) /
           (double)halo_global_count(graph->halo);
}

static bool is_simpler(const WeightedGraph *coarse, const WeightedGraph *fine) {
    const double before = mean_neighbours(fine), after = mean_neighbours(coarse);
    return after <= fmax(MOST_NEIGHBOURS, before) &&
           (double)halo_global_count(coarse->halo) < 0.8 * (double)halo_global_count(fine->halo);
}

static int32_t *partition_level(const WeightedGraph *graph, int rounds) {
    const int64_t gathered =
        max64(LEAST_GATHERED, (int64_t)GATHERED_PER_RANK * rank_count(graph->halo->device->ranks));
    CoarseGraph coarse = {0};
    int32_t *part = NULL;
    if (halo_global_count(graph->halo) <= 3 * gathered) {
        part = partition_gathered(graph);
    } else if (coarsen(graph, gathered, 0, &coarse) && is_simpler(&coarse.graph, graph)) {
        int32_t *coarse_part = partition_level(&coarse.graph, COARSE_ROUNDS);
        part = coarse_part ? project_to_finer(&coarse, graph, coarse_part) : NULL;
        free(coarse_part);
    }
    coarse_graph_free(&coarse);
    if (part)
        smooth_borders(graph, rounds, part);
    return part;
}

int32_t *partition_graph(const WeightedGraph *graph) {
    int32_t *part = partition_level(graph, FINEST_ROUNDS);
    if (device_agree(graph->halo->device))
        return part;
    free(part);
    return NULL;
}
