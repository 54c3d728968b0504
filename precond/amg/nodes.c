#include "precond/amg/nodes.h"

#include <stdlib.h>

#include "matrices/real_parts.h"
#include "precond/amg/ghosts.h"
#include "precond/amg/nodes_loops.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"

enum { SAMPLED_ROWS = WINDOWS * WINDOW_ROWS };

// Runs of like rows show nodes where so much of the sample lies in runs of one length.
static const double SHARE_IN_NODES = 0.5;

// Rows near a held boundary, or near unknowns that were taken out, aren't balanced.
static const double SHARE_BALANCED = 0.3;

// Blocks of size b cut from a scalar stencil are filled to about 1 / b. Those of nodes exceed that by this
// much.
static const double FILL_OF_NODES = 0.12;

// What the sample suggests. Without a reach, the runs showed nothing, and nodes can only be evenly spaced.
typedef struct {
    int size, reach;
} NodeGuess;

enum { NO_REACH = -1 };

static double share_in_runs(const SampledRow *sample, int reach, int size) {
    int rows = 0;
    for (int first = 0, end; first < SAMPLED_ROWS; first = end) {
        for (end = first + 1; end % WINDOW_ROWS != 0 && sample[end].continues[reach];)
            end++;
        rows += end - first == size ? size : 0;
    }
    return (double)rows / SAMPLED_ROWS;
}

// Without near-null translations, as in a discontinuous Galerkin matrix, nodes are better treated as scalars.
static bool has_translations(const SampledRow *sample, int size) {
    int balanced = 0, shifted = 0;
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        balanced += sample[i].balanced[size];
        shifted += sample[i].shifted;
    }
    return balanced >= SHARE_BALANCED * SAMPLED_ROWS && shifted < SAMPLED_ROWS / 2;
}

static double block_fill(const SampledRow *sample, int size) {
    double entries = 0, room = 0;
    for (int i = 0; i < SAMPLED_ROWS; i++) {
        entries += sample[i].entries;
        room += i % size == 0 ? (double)sample[i].blocks[size] * size * size : 0;
    }
    return room > 0 ? entries / room : 0;
}

static NodeGuess guess_from(const SampledRow *sample, int32_t rows, int wanted) {
    for (int reach = 0; reach <= MOST_REACH; reach++)
        for (int size = LARGEST_FOUND_NODE; size > reach && size > 1; size--)
            if ((wanted ? size == wanted : has_translations(sample, size)) &&
                share_in_runs(sample, reach, size) >= SHARE_IN_NODES)
                return (NodeGuess){size, reach};
    NodeGuess best = {wanted ? wanted : 1, NO_REACH};
    double fullest = 0;
    for (int size = 2; size <= LARGEST_FOUND_NODE && !wanted; size++) {
        const double fill = block_fill(sample, size);
        if (rows % size == 0 && fill > 1.0 / size + FILL_OF_NODES && fill >= fullest &&
            has_translations(sample, size)) {
            best.size = size;
            fullest = fill;
        }
    }
    return best;
}

static NodeGuess guess_nodes(Device *device, const Csr *a, int wanted) {
    NodeGuess guess = {wanted ? wanted : 1, NO_REACH};
    if (a->rows < WINDOW_ROWS || wanted == 1)
        return guess;
    const NodeSearch search = {.matrix = *a,
                               .sample = device_zeroed(device, SAMPLED_ROWS, sizeof(SampledRow))};
    amg_sample_rows(device, SAMPLED_ROWS * (MOST_REACH + LARGEST_FOUND_NODE), search);
    SampledRow *sample = host_alloc(&device->error, SAMPLED_ROWS, sizeof *sample);
    if (device_download(device, sample, search.sample, SAMPLED_ROWS * sizeof *sample))
        guess = guess_from(sample, a->rows, wanted);
    free(sample);
    device_free(device, search.sample);
    return guess;
}

// The size that most rows were guessed to have, and then their most common reach.
static NodeGuess agree_on_guess(Device *device, NodeGuess own, int32_t rows) {
    enum { REACHES = MOST_REACH - NO_REACH + 1 };
    int64_t votes[MOST_NODE_SIZE + 1][REACHES] = {0}, most = -1;
    votes[own.size][own.reach - NO_REACH] = rows < WINDOW_ROWS ? 1 : rows;
    ranks_reduce(device->ranks, &device->error, votes, sizeof votes / sizeof **votes, ITEM_INT64, REDUCE_SUM);
    NodeGuess best = own;
    for (int size = 1; size <= MOST_NODE_SIZE; size++) {
        int64_t total = 0;
        int common = 0;
        for (int k = 0; k < REACHES; k++) {
            total += votes[size][k];
            common = votes[size][k] > votes[size][common] ? k : common;
        }
        if (total > most)
            best = (NodeGuess){size, common + NO_REACH};
        most = max64(most, total);
    }
    return best;
}

// Nodes stay evenly spaced where the rows allow it and no whole run speaks against it.
static void follow_runs(Device *device, const Csr *a, int reach, Nodes *nodes) {
    NodeSearch search = {
        .matrix = *a, .nodes = *nodes, .reach = reach, .lanes = lanes_for(device, a->rows, a->nnz)};
    search.continues = device_alloc(device, a->rows, sizeof *search.continues);
    search.begun = device_zeroed(device, (int64_t)a->rows + 2, sizeof *search.begun);
    amg_relate_rows(device, (int64_t)a->rows * search.lanes, search);
    amg_mark_nodes(device, a->rows, search);
    exclusive_scan32(device, search.begun, (int64_t)a->rows + 1);
    struct {
        int32_t nodes, out_of_step;
    } found = {0};
    if (device_ok(device) && device_download(device, &found, search.begun + a->rows, sizeof found) &&
        (a->rows % nodes->size != 0 || found.out_of_step > found.nodes / 1000) &&
        (int64_t)found.nodes * nodes->size <= MAX_DIMENSION) {
        nodes->count = found.nodes;
        nodes->slot = device_alloc(device, a->rows, sizeof *nodes->slot);
        nodes->first_row = device_alloc(device, (int64_t)found.nodes + 1, sizeof *nodes->first_row);
        search.nodes = *nodes;
        amg_list_nodes(device, (int64_t)a->rows + 1, search);
        amg_assign_slots(device, nodes->count, search);
    }
    device_free_each(device, search.continues, search.begun);
}

Nodes nodes_find(Device *device, const Csr *a, int size) {
    return nodes_find_on_ranks(device, a, NULL, size);
}

Nodes nodes_find_on_ranks(Device *device, const Csr *a, const Halo *halo, int size) {
    Csr real = *a;
    real.value = a->is_complex ? real_parts_of(device, a) : a->value;
    real.is_complex = false;
    NodeGuess guess = guess_nodes(device, &real, size);
    if (halo)
        guess = agree_on_guess(device, guess, a->rows);
    // Only runs of equal rows overrule a given size that divides the rows.
    const int most_reach = size && on_every_rank(halo, a->rows % size == 0) ? 0 : MOST_REACH;
    Nodes nodes = {.size = guess.size, .count = a->rows / guess.size};
    if (guess.reach != NO_REACH && guess.reach <= most_reach)
        follow_runs(device, &real, guess.reach, &nodes);
    if (a->is_complex)
        device_free(device, real.value);
    if (on_every_rank(halo, nodes.slot || a->rows % nodes.size == 0))
        return nodes;
    nodes_free(device, &nodes);
    return (Nodes){.size = 1, .count = a->rows};
}

void nodes_free(Device *device, Nodes *nodes) {
    device_free_each(device, nodes->slot, nodes->first_row);
    *nodes = (Nodes){0};
}

void take_node_values(Device *device, Csr *a, const Nodes *nodes, BlockCsr *blocks) {
    if (!nodes->slot &&
        a->nnz == block_value_count(blocks)) { // the blocks are full, so the values are in place
        blocks->csr.value = a->value;
        a->value = NULL;
    } else if (block_values_alloc(device, blocks)) {
        device_fill(device, blocks->csr.value, 0, (size_t)block_value_count(blocks) * sizeof(double));
        const int lanes = lanes_for(device, a->rows, a->nnz);
        amg_scatter_node_values(
            device, (int64_t)a->rows * lanes,
            (NodeSearch){.matrix = *a, .nodes = *nodes, .blocks = *blocks, .lanes = lanes});
    }
    csr_device_free(device, a);
}
