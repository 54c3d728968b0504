#include "precond/amg/transfer.h"

#include "precond/amg/sparse_product.h"
#include "precond/amg/transfer_loops.h"
#include "runtime/primitives.h"

Csr prolongation_build(Device *device, const LevelMatrix *a, const uint8_t *link,
                       const Aggregates *aggregates) {
    const int32_t rows = a->csr.rows;
    Prolonging job = {.csr = a->csr, .sign = a->sign, .link = link, .aggregate = aggregates->of_row};
    job.length = row_lengths_alloc(device, rows);
    amg_measure_prolongation(device, rows, job);
    if (csr_from_row_lengths(device, job.length, rows, aggregates->count, INT64_MAX, &job.prolongation))
        amg_fill_prolongation(device, rows, job);
    return job.prolongation;
}

Csr restriction_build(Device *device, const Csr *prolongation) {
    Transposing job = {.from = *prolongation};
    job.place = device_alloc(device, prolongation->nnz, sizeof(uint64_t));
    amg_list_places(device, prolongation->rows, job);
    sort_by_key(device, job.place, key_bits_for(prolongation->columns), NULL, 0, prolongation->nnz);
    if (csr_device_alloc(device, &job.to, prolongation->columns, prolongation->rows, prolongation->nnz))
        amg_fill_transpose(device, prolongation->nnz, job);
    device_free(device, job.place);
    return job.to;
}

double *restrict_mass(Device *device, const Csr *restriction, const double *mass) {
    double *coarse = device_alloc(device, restriction->rows, sizeof *coarse);
    amg_restrict_mass(device, restriction->rows, (MassRestriction){*restriction, mass, coarse});
    return coarse;
}
