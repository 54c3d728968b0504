#include "precond/amg/aggregation.h"

#include <stdlib.h>

#include "precond/amg/aggregation_loops.h"
#include "precond/amg/ghosts.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"

// Two rounds reach every row with a mutual link. The others take in rows that hang on by one-sided links.
enum { GROWTH_ROUNDS = 4 };

// In each round the best candidate within two links wins, and those near a winner withdraw.
static int32_t *elect_roots(Device *device, const Csr *a, const Halo *halo, const Strength *strength) {
    int32_t *root = device_alloc(device, a->columns, sizeof *root);
    Election election = {.csr = *a, .strength = *strength, .lanes = lanes_for(device, a->rows, a->nnz)};
    const int64_t turns = (int64_t)a->rows * election.lanes;
    election.standing = device_alloc(device, a->columns, sizeof(uint32_t));
    election.best_nearby = device_alloc(device, a->columns, sizeof(uint32_t));
    election.undecided = device_alloc(device, 1, sizeof(int32_t));
    election.first_row = halo ? halo->first[own_rank(device->ranks)] : 0;
    amg_nominate_roots(device, a->rows, election);
    int32_t undecided = 0;
    do {
        device_fill(device, election.undecided, 0, sizeof undecided);
        fill_ghosts(halo, election.standing, sizeof(uint32_t));
        amg_poll_neighbours(device, turns, election);
        fill_ghosts(halo, election.best_nearby, sizeof(uint32_t));
        amg_decide_roots(device, turns, election);
    } while (device_download(device, &undecided, election.undecided, sizeof undecided) &&
             most_over_ranks(halo, undecided) && device_ok(device));
    amg_label_roots(device, a->rows, (RootLabels){election.standing, root});
    device_free_each(device, election.standing, election.best_nearby, election.undecided);
    return root;
}

// On ranks, a root may be several links beyond the border. `foreign` numbers those that the rank has met.
static void share_roots(const Halo *halo, Halo **foreign, int32_t *root) {
    Halo *wider = fill_ghost_labels(halo, *foreign, root);
    halo_destroy(*foreign);
    *foreign = wider;
}

static void grow_from_roots(Device *device, const LevelMatrix *level, const Strength *strength,
                            Halo **foreign, int32_t *root) {
    const Csr *a = &level->csr;
    int32_t *turns[] = {root, device_alloc(device, a->columns, sizeof *root)};
    const int lanes = lanes_for(device, a->rows, a->nnz);
    for (int round = 0; round < GROWTH_ROUNDS; round++) {
        share_roots(level->halo, foreign, turns[round % 2]);
        const int64_t lower = *foreign ? (*foreign)->ghost_start[own_rank(device->ranks)] : 0;
        amg_grow_aggregates(device, (int64_t)a->rows * lanes,
                            (Growth){*a, *strength, round == 0 ? LINK_MUTUAL : LINK_STRONG, turns[round % 2],
                                     turns[(round + 1) % 2], (int32_t)lower, lanes});
    }
    device_free(device, turns[1]);
}

// For the `number` that each rank has given its own roots, of which this one has `count`.
static Halo *halo_of_aggregates(const Halo *roots, const int32_t *number, int32_t count) {
    if (!roots)
        return NULL;
    Device *device = roots->device;
    int32_t *shared = copy_with_ghosts(roots, number, sizeof *number);
    int32_t *in_owner = host_alloc(&device->error, roots->ghosts, sizeof *in_owner);
    int64_t *global = host_alloc(&device->error, roots->ghosts, sizeof *global);
    int64_t *first = ranks_offsets(device->ranks, &device->error, count);
    if (shared && in_owner && global && first &&
        device_download(device, in_owner, shared + roots->own, (size_t)roots->ghosts * sizeof *shared))
        for (int r = 0; r < rank_count(device->ranks); r++)
            for (int64_t g = roots->ghost_start[r]; g < roots->ghost_start[r + 1]; g++)
                global[g] = first[r] + in_owner[g];
    device_free(device, shared);
    free(in_owner);
    free(first);
    return halo_create(device, count, global, roots->ghosts);
}

Aggregates aggregates_find(Device *device, const LevelMatrix *a, const Strength *strength, Halo **numbering) {
    const int32_t rows = a->csr.rows;
    Aggregates aggregates = {.of_row = elect_roots(device, &a->csr, a->halo, strength)};
    Halo *foreign = a->halo ? halo_create(device, rows, NULL, 0) : NULL;
    grow_from_roots(device, a, strength, &foreign, aggregates.of_row);
    int32_t *number = device_zeroed(device, (int64_t)rows + 1, sizeof *number);
    Numbering job = {strength->threshold, aggregates.of_row, number, .rows = rows};
    amg_mark_roots(device, rows, job);
    share_roots(a->halo, &foreign, aggregates.of_row);
    exclusive_scan32(device, number, (int64_t)rows + 1);
    if (device_ok(device))
        device_download(device, &aggregates.count, number + rows, sizeof aggregates.count);
    job.count = aggregates.count;
    amg_number_aggregates(device, a->csr.columns, job);
    *numbering = halo_of_aggregates(foreign, number, aggregates.count);
    halo_destroy(foreign);
    device_free(device, number);
    return aggregates;
}
