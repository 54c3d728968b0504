#include "matrices/renumbering/locality_loops.h"

// A window stands for the rows that share a cache: a GPU's L1, or a core's L2.
static const SampleWindows GPU_WINDOWS = {.count = 64, .rows = 64, .slot_bits = 12},
                           CPU_WINDOWS = {.count = 16, .rows = 2048, .slot_bits = 16};

Locality sample_locality(Device *device, const Csr *a, const Renumbering *renumbering) {
    Locality total = {0};
    const SampleWindows windows = device->is_gpu ? GPU_WINDOWS : CPU_WINDOWS;
    const LocalitySampling job = {
        .windows = windows,
        .matrix = *a,
        .old_row = renumbering->old_row,
        .new_row = renumbering->new_row,
        .read = device_zeroed(device, (int64_t)windows.count << windows.slot_bits, sizeof *job.read),
        .total = device_zeroed(device, 1, sizeof total),
        .lanes = lanes_for(device, a->rows, 6 * a->nnz)};
    sample_reads_of_x(device, (int64_t)windows.count * windows.rows * job.lanes, job);
    device_download(device, &total, job.total, sizeof total);
    device_free_each(device, job.read, job.total);
    return total;
}
