#include "precond/amg/transfer.h"

#include "precond/amg/transfer_loops.h"

BlockCsr prolongation_pattern(Device *device, const BlockCsr *a, const double *couplings,
                              const Coarsening *coarsening) {
    const int32_t nodes = a->csr.rows;
    Prolonging job = {.matrix = *a,
                      .couplings = couplings,
                      .from = *coarsening,
                      .length = row_lengths_alloc(device, nodes)};
    job.from.p = (BlockCsr){.height = a->height, .width = coarsening->vectors.count};
    job.lanes = lanes_for(device, nodes, a->csr.nnz);
    amg_measure_prolongation(device, (int64_t)nodes * job.lanes, job);
    if (pattern_from_row_lengths(device, job.length, nodes, coarsening->aggregates.count, INT64_MAX,
                                 &job.from.p.csr))
        amg_list_prolongation(device, (int64_t)nodes * job.lanes, job);
    return job.from.p;
}

void prolongation_values(Device *device, const BlockCsr *a, const Coarsening *coarsening, Damping damping) {
    // On a GPU each vector has a lane, so that neighbouring threads write neighbouring values.
    const int lanes = device->is_gpu ? coarsening->vectors.count : 1;
    const Prolonging job = {.matrix = *a, .from = *coarsening, .damping = damping, .lanes = lanes};
    const int64_t turns = (int64_t)a->csr.rows * a->height * lanes;
    amg_fill_prolongation(device, turns, job);
    if (coarsening->inverses)
        amg_normalise_prolongation(device, turns, job);
}

double *restrict_mass(Device *device, const BlockCsr *restriction, const double *mass) {
    const int64_t rows = (int64_t)restriction->csr.rows * restriction->height;
    const MassRestriction job = {*restriction, mass, device_alloc(device, rows, sizeof(double)),
                                 lanes_for(device, rows, block_value_count(restriction))};
    amg_restrict_mass(device, rows * job.lanes, job);
    return job.coarse;
}
