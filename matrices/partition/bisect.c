// Multilevel bisection, with the refinement of Fiduccia and Mattheyses on each level.
#include "matrices/partition/bisect.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "matrices/partition/coarsen.h"
#include "runtime/hash.h"
#include "runtime/memory.h"

enum { TRIALS = 8, COARSEST_VERTICES = 64, SHRINKAGE = 3, MOST_PASSES = 6, MOST_FRUITLESS_MOVES = 64 };

// Of the whole weight. A cut may also miss by a mean vertex.
static const double TOLERANCE = 0.002;

// A binary heap of the vertices that may still leave a side, with the most promising on top.
typedef struct {
    int32_t *vertex, count;
} MoveQueue;

enum { NOT_QUEUED = -1 };

// Less is better, in this order.
typedef struct {
    double imbalance, cut;
} CutScore;

typedef struct {
    const WeightedGraph *graph;
    int32_t *side;
    double surplus, tolerance, cut; // the first is side 0's
    double *across, *within;        // the strength of each vertex's edges
    MoveQueue queue[2];
    int32_t *place, *moved;
} Bisection;

static CutScore score_of(const Bisection *b) {
    return (CutScore){fmax(0, fabs(b->surplus) - b->tolerance), b->cut};
}

static bool is_better(CutScore score, CutScore other) {
    return score.imbalance != other.imbalance ? score.imbalance < other.imbalance : score.cut < other.cut;
}

// The border comes first, so that a side grows in one piece.
static bool comes_before(const Bisection *b, int32_t v, int32_t u) {
    if ((b->across[v] > 0) != (b->across[u] > 0))
        return b->across[v] > 0;
    return b->across[v] - b->within[v] > b->across[u] - b->within[u];
}

static void put(Bisection *b, MoveQueue *queue, int32_t at, int32_t v) {
    queue->vertex[at] = v;
    b->place[v] = at;
}

static void settle(Bisection *b, MoveQueue *queue, int32_t at, int32_t v) {
    for (; at > 0 && comes_before(b, v, queue->vertex[(at - 1) / 2]); at = (at - 1) / 2)
        put(b, queue, at, queue->vertex[(at - 1) / 2]);
    for (int32_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && comes_before(b, queue->vertex[child + 1], queue->vertex[child]);
        if (!comes_before(b, queue->vertex[child], v))
            break;
        put(b, queue, at, queue->vertex[child]);
    }
    put(b, queue, at, v);
}

static int32_t take_top(Bisection *b, MoveQueue *queue) {
    const int32_t top = queue->vertex[0];
    if (--queue->count > 0)
        settle(b, queue, 0, queue->vertex[queue->count]);
    b->place[top] = NOT_QUEUED;
    return top;
}

static void flip(Bisection *b, int32_t v) {
    const WeightedGraph *graph = b->graph;
    const double across = b->across[v];
    b->cut += b->within[v] - across;
    b->across[v] = b->within[v];
    b->within[v] = across;
    b->surplus += b->side[v] ? graph->weight[v] : -graph->weight[v];
    b->side[v] ^= 1;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        const int32_t u = graph->neighbour[k];
        const double parted = b->side[u] == b->side[v] ? -strength_of(graph, k) : strength_of(graph, k);
        b->across[u] += parted;
        b->within[u] -= parted;
        if (b->place[u] != NOT_QUEUED)
            settle(b, &b->queue[b->side[u]], b->place[u], u);
    }
}

// Moves each vertex at most once, always from the heavier side, and goes back to the best cut on the way.
static bool pass_improves(Bisection *b) {
    b->queue[0].count = b->queue[1].count = 0;
    for (int32_t v = 0; v < b->graph->vertices; v++)
        settle(b, &b->queue[b->side[v]], b->queue[b->side[v]].count++, v);
    CutScore best = score_of(b);
    int32_t moves = 0, kept = 0;
    while (moves < kept + MOST_FRUITLESS_MOVES && b->queue[b->surplus < 0].count > 0) {
        b->moved[moves] = take_top(b, &b->queue[b->surplus < 0]);
        flip(b, b->moved[moves++]);
        if (is_better(score_of(b), best)) {
            best = score_of(b);
            kept = moves;
        }
    }
    memset(b->place, 0xff, (size_t)b->graph->vertices * sizeof *b->place);
    while (moves > kept)
        flip(b, b->moved[--moves]);
    return kept > 0;
}

static void measure_sides(Bisection *b, double share) {
    const WeightedGraph *graph = b->graph;
    double total = 0;
    for (int32_t v = 0; v < graph->vertices; v++) {
        total += graph->weight[v];
        b->surplus += b->side[v] ? 0 : graph->weight[v];
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
            (b->side[graph->neighbour[k]] == b->side[v] ? b->within : b->across)[v] += strength_of(graph, k);
        b->cut += b->across[v] / 2;
    }
    b->surplus -= share * total;
    b->tolerance = total * fmax(TOLERANCE, 1.0 / graph->vertices);
}

static CutScore improve(const WeightedGraph *graph, double share, int32_t *side) {
    Error *error = &graph->halo->device->error;
    const int64_t count = graph->vertices;
    double *strengths = host_zeroed(error, 2 * count, sizeof *strengths);
    int32_t *lists = host_alloc(error, 4 * count, sizeof *lists);
    Bisection b = {graph, .side = side};
    if (strengths && lists) {
        b.across = strengths;
        b.within = strengths + count;
        b.queue[0].vertex = lists;
        b.queue[1].vertex = lists + count;
        b.place = lists + 2 * count;
        b.moved = lists + 3 * count;
        measure_sides(&b, share);
        for (int pass = 0; pass < MOST_PASSES && pass_improves(&b);)
            pass++;
    }
    free(strengths);
    free(lists);
    return score_of(&b);
}

// Refinement grows the side from it.
static int32_t *lone_seed(const WeightedGraph *graph, uint64_t salt) {
    int32_t *side = host_alloc(&graph->halo->device->error, graph->vertices, sizeof *side);
    for (int32_t v = 0; side && v < graph->vertices; v++)
        side[v] = v != sampled_place(salt, graph->vertices);
    return side;
}

static int32_t *bisect_once(const WeightedGraph *graph, double share, uint64_t salt, CutScore *score) {
    CoarseGraph coarse = {0};
    int32_t *side = NULL;
    if (graph->vertices > COARSEST_VERTICES && coarsen(graph, graph->vertices / SHRINKAGE, salt, &coarse) &&
        coarse.graph.vertices < 0.9 * graph->vertices) {
        int32_t *coarse_side = bisect_once(&coarse.graph, share, salt, score);
        side = coarse_side ? project_to_finer(&coarse, graph, coarse_side) : NULL;
        free(coarse_side);
    } else {
        side = lone_seed(graph, salt);
    }
    coarse_graph_free(&coarse);
    if (side)
        *score = improve(graph, share, side);
    return side;
}

int32_t *bisect(const WeightedGraph *graph, double share) {
    int32_t *best = NULL;
    CutScore best_score = {0}, score = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        int32_t *side = bisect_once(graph, share, (uint64_t)trial, &score);
        const bool wins = !best || is_better(score, best_score);
        free(wins ? best : side);
        if (wins) {
            best = side;
            best_score = score;
        }
    }
    if (device_ok(graph->halo->device))
        return best;
    free(best);
    return NULL;
}
