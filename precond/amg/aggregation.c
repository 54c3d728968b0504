#include "precond/amg/aggregation.h"

#include "precond/amg/aggregation_loops.h"
#include "runtime/primitives.h"

// Two rounds reach every row with a mutual link. The others take in rows that hang on by one-sided links.
enum { GROWTH_ROUNDS = 4 };

// In each round the best candidate within two links wins, and those near a winner withdraw.
static int32_t *elect_roots(Device *device, const Csr *a, const Strength *strength) {
    int32_t *root = device_alloc(device, a->rows, sizeof *root);
    Election election = {.csr = *a, .strength = *strength, .lanes = lanes_for(device, a->rows, a->nnz)};
    const int64_t turns = (int64_t)a->rows * election.lanes;
    election.standing = device_alloc(device, a->rows, sizeof(uint32_t));
    election.best_nearby = device_alloc(device, a->rows, sizeof(uint32_t));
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
    int32_t *between = device_alloc(device, a->rows, sizeof *between);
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
