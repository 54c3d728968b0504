#include "precond/amg/aggregation.h"

#include <stdlib.h>

#include "precond/amg/aggregation_loops.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"

// Two rounds reach every row with a mutual link. The others take in rows that hang on by one-sided links.
enum { GROWTH_ROUNDS = 4 };

// A label for each column. Those of the ghosts are filled with `byte`, which keeps them out of it.
static void *allocate_labels(Device *device, const Csr *a, int byte) {
    int32_t *labels = device_alloc(device, a->columns, sizeof *labels);
    if (labels)
        device_fill(device, labels + a->rows, byte, (size_t)(a->columns - a->rows) * sizeof *labels);
    return labels;
}

// In each round the best candidate within two links wins, and those near a winner withdraw.
static int32_t *elect_roots(Device *device, const Csr *a, const Strength *strength) {
    int32_t *root = allocate_labels(device, a, NO_AGGREGATE);
    Election election = {.csr = *a, .strength = *strength, .lanes = lanes_for(device, a->rows, a->nnz)};
    const int64_t turns = (int64_t)a->rows * election.lanes;
    election.standing = allocate_labels(device, a, NOT_A_ROOT);
    election.best_nearby = allocate_labels(device, a, NOT_A_ROOT);
    election.undecided = device_alloc(device, 1, sizeof(int32_t));
    amg_nominate_roots(device, a->rows, election);
    int32_t undecided = 0;
    do {
        device_fill(device, election.undecided, 0, sizeof undecided);
        amg_poll_neighbours(device, turns, election);
        amg_decide_roots(device, turns, election);
    } while (device_download(device, &undecided, election.undecided, sizeof undecided) && undecided);
    amg_label_roots(device, a->rows, (RootLabels){election.standing, root});
    device_free_each(device, election.standing, election.best_nearby, election.undecided);
    return root;
}

static void grow_from_roots(Device *device, const Csr *a, const Strength *strength, int32_t *root) {
    int32_t *between = allocate_labels(device, a, NO_AGGREGATE);
    const int lanes = lanes_for(device, a->rows, a->nnz);
    const int64_t turns = (int64_t)a->rows * lanes;
    for (int round = 0; round < GROWTH_ROUNDS; round += 2) {
        const LinkKind weakest = round == 0 ? LINK_MUTUAL : LINK_STRONG;
        amg_grow_aggregates(device, turns, (Growth){*a, *strength, weakest, root, between, lanes});
        amg_grow_aggregates(device, turns, (Growth){*a, *strength, LINK_STRONG, between, root, lanes});
    }
    device_free(device, between);
}

Aggregates aggregates_find(Device *device, const Csr *a, const Strength *strength) {
    Aggregates aggregates = {.of_row = elect_roots(device, a, strength)};
    grow_from_roots(device, a, strength, aggregates.of_row);
    int32_t *number = device_zeroed(device, (int64_t)a->rows + 1, sizeof *number);
    const Numbering numbering = {strength->threshold, aggregates.of_row, number};
    amg_mark_roots(device, a->rows, numbering);
    exclusive_scan32(device, number, (int64_t)a->rows + 1);
    amg_number_aggregates(device, a->rows, numbering);
    if (device_ok(device))
        device_download(device, &aggregates.count, number + a->rows, sizeof aggregates.count);
    device_free(device, number);
    return aggregates;
}

// From their owners' numbers to those of a new halo.
static Halo *number_ghost_aggregates(const Halo *rows, int32_t own, int32_t *of_ghost) {
    Device *device = rows->device;
    int64_t *first = ranks_offsets(device->ranks, &device->error, own), count = 0;
    int64_t *global = host_alloc(&device->error, rows->ghosts, sizeof *global);
    int32_t *local = host_alloc(&device->error, rows->ghosts, sizeof *local);
    Halo *halo = NULL;
    if (first && global && local) {
        for (int r = 0; r < rank_count(device->ranks); r++)
            for (int64_t g = rows->ghost_start[r]; g < rows->ghost_start[r + 1]; g++)
                if (of_ghost[g] != NO_AGGREGATE)
                    global[count++] = first[r] + of_ghost[g];
        halo = halo_of_columns(device, own, (GlobalColumns){global, count, 0, true}, local);
    }
    for (int32_t g = 0, at = 0; halo && g < rows->ghosts; g++)
        if (of_ghost[g] != NO_AGGREGATE)
            of_ghost[g] = local[at++];
    free(first);
    free(global);
    free(local);
    return halo;
}

Halo *share_aggregates(const Halo *rows, const Aggregates *aggregates) {
    if (!rows || !halo_share(rows, aggregates->of_row, sizeof(int32_t)))
        return NULL;
    Device *device = rows->device;
    const size_t bytes = (size_t)rows->ghosts * sizeof(int32_t);
    int32_t *of_ghost = host_alloc(&device->error, rows->ghosts, sizeof *of_ghost);
    Halo *halo = of_ghost && device_download(device, of_ghost, aggregates->of_row + rows->own, bytes)
                     ? number_ghost_aggregates(rows, aggregates->count, of_ghost)
                     : NULL;
    device_upload(device, aggregates->of_row + rows->own, of_ghost, bytes);
    free(of_ghost);
    return halo;
}
