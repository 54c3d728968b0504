#include "precond/amg/strength.h"

#include "precond/amg/ghost_rows.h"
#include "precond/amg/strength_loops.h"

// A hub is a row with more entries than both of these allow. Its neighbours would all meet on the next level
// and make that dense, so it stays out. That costs the Krylov method one stray eigenvalue or so.
enum { SHORTEST_HUB = 64, HUB_TO_MEAN_LENGTH = 10 };

enum { ROWS_TO_SKEWED_ROWS = 20 };

LevelMatrix node_couplings(Device *device, const BlockCsr *a, const LevelMatrix *plain, bool by_trace) {
    NodeCouplings job = {.blocks = *a,
                         .row_mass = plain->mass,
                         .nodes = *plain,
                         .by_trace = by_trace,
                         .lanes = lanes_for(device, a->csr.rows, a->csr.nnz * a->width)};
    job.nodes.csr = a->csr;
    job.nodes.csr.value = device_alloc(device, a->csr.nnz, sizeof(double));
    job.nodes.mass = device_alloc(device, a->csr.rows, sizeof(double));
    amg_condense_blocks(device, (int64_t)a->csr.rows * job.lanes, job);
    job.nodes.coupled_share = device_alloc(device, a->csr.rows, sizeof(double));
    amg_find_coupled_shares(device, (int64_t)a->csr.rows * job.lanes, job);
    return job.nodes;
}

Strength strength_measure(Device *device, const LevelMatrix *a, StrengthRule rule) {
    const int32_t rows = a->csr.rows;
    Couplings couplings = {.matrix = *a, .rule = rule, .lanes = lanes_for(device, rows, a->csr.nnz)};
    const int64_t all_rows = a->halo ? halo_global_count(a->halo) : rows;
    couplings.hub_length =
        max64(SHORTEST_HUB, HUB_TO_MEAN_LENGTH * sum_over_ranks(a->halo, a->csr.nnz) / all_rows);
    couplings.strength.scale = device_alloc(device, a->csr.columns, sizeof(double));
    couplings.strength.threshold = device_alloc(device, a->csr.columns, sizeof(double));
    couplings.strength.link = device_alloc(device, a->csr.nnz, sizeof(uint8_t));
    amg_admit_rows(device, rows, couplings);
    fill_ghosts(a->halo, couplings.strength.scale, sizeof(double));
    amg_find_thresholds(device, (int64_t)rows * couplings.lanes, couplings);
    fill_ghosts(a->halo, couplings.strength.threshold, sizeof(double));
    amg_classify_links(device, (int64_t)rows * couplings.lanes, couplings);
    return couplings.strength;
}

void strength_free(Device *device, Strength *strength) {
    device_free_each(device, strength->scale, strength->threshold, strength->link);
    *strength = (Strength){0};
}

bool nearly_symmetric(Device *device, const LevelMatrix *a, const Strength *strength) {
    int32_t skewed = 0;
    int32_t *counter = device_zeroed(device, 1, sizeof *counter);
    Csr mirrors = mirror_entries(a->halo, &a->csr);
    amg_count_skewed_rows(
        device, a->csr.rows,
        (Couplings){.matrix = *a, .mirrors = mirrors, .strength = *strength, .skewed_rows = counter});
    mirror_entries_free(a->halo, &mirrors);
    device_download(device, &skewed, counter, sizeof skewed);
    device_free(device, counter);
    const int64_t all_rows = a->halo ? halo_global_count(a->halo) : a->csr.rows;
    return sum_over_ranks(a->halo, skewed) <= all_rows / ROWS_TO_SKEWED_ROWS;
}
