#include "matrices/renumbering/locality_loops.h"

Locality sample_locality(Device *device, const Csr *a, const Renumbering *renumbering) {
    Locality total = {0};
    const LocalitySampling job = {
        .matrix = *a,
        .old_row = renumbering->old_row,
        .new_row = renumbering->new_row,
        .read = device_zeroed(device, (int64_t)LOCALITY_WINDOWS * LINE_SLOTS, sizeof *job.read),
        .total = device_zeroed(device, 1, sizeof total),
        .lanes = lanes_for(device, a->rows, 6 * a->nnz)};
    sample_reads_of_x(device, (int64_t)LOCALITY_WINDOWS * LOCALITY_ROWS * job.lanes, job);
    device_download(device, &total, job.total, sizeof total);
    device_free_each(device, job.read, job.total);
    return total;
}
