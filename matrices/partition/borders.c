// In a round, vertices on a border propose moves, even slightly harmful ones. A move stands if it does no
// harm once the better proposals around it are granted. So whole patches can move, and neighbours never swap.
#include "matrices/partition/borders.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/hash.h"
#include "runtime/memory.h"

// A part takes no more once it is so much above the mean, and sheds what is beyond that.
static const double MOST_LOAD = 1.03;

// A proposal may lose this share of the ties to its own part.
static const float RISKED_SHARE = 0.4F;

enum { NOWHERE = -1, ROUNDS_PER_SEARCH = 3 };

typedef struct {
    int32_t target;
    float gain;
} Proposal;

typedef enum { INTERIOR, NEAR_BORDER, JUST_MOVED, IMPROVES, RELIEVES } VertexState;

typedef struct {
    const WeightedGraph *graph;
    int parts;
    int32_t *part;
    Proposal *proposal; // of each vertex and ghost
    uint8_t *state;

    // Of each part, over all ranks. `leaving` follows `arriving`, and is what would relieve it.
    double *load, *arriving, *leaving;
    double most_load;
} BorderSmoothing;

// Those on other ranks wait for the next search of the borders.
static void wake_neighbours(BorderSmoothing *s, int32_t v) {
    const WeightedGraph *graph = s->graph;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
        if (graph->neighbour[k] < graph->vertices && s->state[graph->neighbour[k]] == INTERIOR)
            s->state[graph->neighbour[k]] = NEAR_BORDER;
}

static void find_borders(BorderSmoothing *s) {
    const WeightedGraph *graph = s->graph;
    for (int32_t v = 0; v < graph->vertices; v++) {
        if (s->state[v] != INTERIOR)
            continue;
        int32_t differs = 0;
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
            differs |= s->part[graph->neighbour[k]] ^ s->part[v];
        s->state[v] = differs ? NEAR_BORDER : INTERIOR;
    }
}

static void weigh_parts(BorderSmoothing *s) {
    Device *host = s->graph->halo->device;
    memset(s->load, 0, 3 * (size_t)s->parts * sizeof *s->load);
    for (int32_t v = 0; v < s->graph->vertices; v++)
        s->load[s->part[v]] += s->graph->weight[v];
    ranks_reduce(host->ranks, &host->error, s->load, s->parts, ITEM_DOUBLE, REDUCE_SUM);
    double total = 0;
    for (int p = 0; p < s->parts; p++)
        total += s->load[p];
    s->most_load = MOST_LOAD * total / s->parts;
}

static Proposal propose(const BorderSmoothing *s, int32_t v, float risked_share) {
    const WeightedGraph *graph = s->graph;
    Ties ties;
    ties.count = 0;
    float at_home = 0;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        const int32_t part = s->part[graph->neighbour[k]];
        if (part == s->part[v])
            at_home += strength_of(graph, k);
        else if (s->load[part] + graph->weight[v] <=
                 fmax(s->most_load, s->load[s->part[v]] - graph->weight[v]))
            add_tie(&ties, part, strength_of(graph, k));
    }
    const bool overloaded = s->load[s->part[v]] > s->most_load;
    Proposal best = {NOWHERE, -(overloaded ? 2 * RISKED_SHARE : risked_share) * at_home};
    for (int t = 0; t < ties.count; t++)
        if (ties.strength[t] - at_home > best.gain)
            best = (Proposal){(int32_t)ties.label[t], ties.strength[t] - at_home};
    return best;
}

static uint64_t lot_of(const BorderSmoothing *s, int32_t v, int round) {
    return random_bits((uint64_t)round, (uint64_t)halo_global_number(s->graph->halo, v));
}

static float gain_after_better_moves(const BorderSmoothing *s, int32_t v) {
    const WeightedGraph *graph = s->graph;
    const Proposal own = s->proposal[v];
    const uint64_t lot = lot_of(s, v, -1);
    float gain = 0;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        const int32_t u = graph->neighbour[k];
        const Proposal other = s->proposal[u];
        const bool goes_first = other.target != NOWHERE &&
                                (other.gain != own.gain ? other.gain > own.gain : lot_of(s, u, -1) < lot);
        const int32_t part = goes_first ? other.target : s->part[u];
        gain += (float)((part == own.target) - (part == s->part[v])) * strength_of(graph, k);
    }
    return gain;
}

static void judge_proposals(BorderSmoothing *s) {
    Device *host = s->graph->halo->device;
    for (int32_t v = 0; v < s->graph->vertices; v++) {
        if (s->proposal[v].target == NOWHERE)
            continue;
        if (gain_after_better_moves(s, v) >= 0) {
            s->state[v] = IMPROVES;
            s->arriving[s->proposal[v].target] += s->graph->weight[v];
        } else if (s->load[s->part[v]] > s->most_load) {
            s->state[v] = RELIEVES;
            s->leaving[s->part[v]] += s->graph->weight[v];
        }
    }
    ranks_reduce(host->ranks, &host->error, s->arriving, 2 * s->parts, ITEM_DOUBLE, REDUCE_SUM);
}

// No rank knows the others' moves one by one, so lots pick as many as the loads allow.
static void grant_moves(BorderSmoothing *s, int round) {
    for (int32_t v = 0; v < s->graph->vertices; v++) {
        if (s->state[v] != IMPROVES && s->state[v] != RELIEVES)
            continue;
        const int32_t from = s->part[v], to = s->proposal[v].target;
        const double room = fmax(s->most_load, (s->load[from] + s->load[to]) / 2) - s->load[to];
        const double chance = s->state[v] == IMPROVES ? room / s->arriving[to]
                                                      : (s->load[from] - s->most_load) / s->leaving[from];
        const bool granted = (double)lot_of(s, v, round) < 0x1p64 * chance;
        s->state[v] = granted ? JUST_MOVED : NEAR_BORDER;
        s->part[v] = granted ? to : from;
        if (granted)
            wake_neighbours(s, v);
    }
}

static void run_round(BorderSmoothing *s, int round, int rounds) {
    const WeightedGraph *graph = s->graph;
    if (round % ROUNDS_PER_SEARCH == 0)
        find_borders(s);
    weigh_parts(s);
    for (int32_t v = 0; v < graph->vertices; v++) {
        s->proposal[v] = s->state[v] == NEAR_BORDER ? propose(s, v, round + 1 < rounds ? RISKED_SHARE : 0)
                                                    : (Proposal){NOWHERE, 0};
        s->state[v] = s->state[v] == JUST_MOVED ? NEAR_BORDER : s->state[v];
    }
    if (!halo_share_on_host(graph->halo, s->proposal, sizeof *s->proposal))
        return;
    judge_proposals(s);
    grant_moves(s, round);
    halo_share_on_host(graph->halo, s->part, sizeof *s->part);
}

void smooth_borders(const WeightedGraph *graph, int rounds, int32_t *part) {
    Device *host = graph->halo->device;
    BorderSmoothing s = {graph,
                         rank_count(host->ranks),
                         part,
                         host_alloc(&host->error, vertices_and_ghosts(graph), sizeof *s.proposal),
                         host_zeroed(&host->error, graph->vertices, sizeof *s.state),
                         .load = host_alloc(&host->error, 3 * rank_count(host->ranks), sizeof *s.load)};
    for (int round = 0; round < rounds && device_ok(host); round++) {
        s.arriving = s.load + s.parts;
        s.leaving = s.arriving + s.parts;
        run_round(&s, round, rounds);
    }
    free(s.proposal);
    free(s.state);
    free(s.load);
}
