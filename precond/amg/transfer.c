#include "precond/amg/transfer.h"

#include "precond/amg/transfer_loops.h"

BlockCsr prolongation_pattern(Device *device, const BlockCsr *a, const Coarsening *coarsening) {
    const int32_t nodes = a->csr.rows;
    Prolonging job = {.matrix = *a, .from = *coarsening, .length = row_lengths_alloc(device, nodes)};
    job.from.p = (BlockCsr){.height = a->height, .width = coarsening->vectors.count};
    amg_measure_prolongation(device, nodes, job);
    if (pattern_from_row_lengths(device, job.length, nodes, coarsening->aggregates.count, INT64_MAX,
                                 &job.from.p.csr))
        amg_list_prolongation(device, nodes, job);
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
    const int parts = device->is_gpu ? 32 : 1;
    const MassRestriction job = {*restriction, mass, device_alloc(device, rows * parts, sizeof(double)),
                                 device_alloc(device, rows, sizeof(double)), parts};
    amg_restrict_mass(device, rows * parts, job);
    amg_gather_mass(device, rows, job);
    device_free(device, job.part);
    return job.coarse;
}
