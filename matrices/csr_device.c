#include "matrices/csr.h"

#include "runtime/memory.h"
#include "runtime/primitives.h"

bool csr_device_alloc_like(Device *device, Csr *a, Csr shape) {
    const int64_t room = shape.nnz + CSR_PADDING;
    *a =
        (Csr){.rows = shape.rows, .columns = shape.columns, .nnz = shape.nnz, .is_complex = shape.is_complex};
    a->row_start = device_alloc(device, (int64_t)a->rows + 1, sizeof *a->row_start);
    a->column = device_alloc(device, room, sizeof *a->column);
    a->value = device_alloc(device, room, precision_bytes(csr_precision(a)));
    if (!device_ok(device))
        csr_device_free(device, a);
    return device_ok(device);
}

void csr_device_free(Device *device, Csr *a) {
    device_free_each(device, a->row_start, a->column, a->value);
    *a = (Csr){0};
}

int64_t *row_lengths_alloc(Device *device, int32_t rows) {
    return device_zeroed(device, (int64_t)rows + 1, sizeof(int64_t));
}

bool pattern_from_row_lengths(Device *device, int64_t *lengths, int32_t rows, int32_t columns,
                              int64_t most_entries, Csr *pattern) {
    *pattern = (Csr){.rows = rows, .columns = columns, .row_start = lengths};
    exclusive_scan64(device, lengths, (int64_t)rows + 1);
    if (device_ok(device) && device_download(device, &pattern->nnz, lengths + rows, sizeof pattern->nnz) &&
        pattern->nnz <= most_entries)
        pattern->column = device_alloc(device, pattern->nnz + CSR_PADDING, sizeof *pattern->column);
    if (!pattern->column)
        csr_device_free(device, pattern);
    return pattern->column != NULL;
}

bool csr_upload(Device *device, const Csr *host, Csr *on_device) {
    if (!csr_device_alloc_like(device, on_device, *host))
        return false;
    device_upload(device, on_device->row_start, host->row_start, ((size_t)host->rows + 1) * sizeof(int64_t));
    device_upload(device, on_device->column, host->column, (size_t)host->nnz * sizeof(int32_t));
    device_upload(device, on_device->value, host->value, (size_t)csr_value_count(host) * sizeof(double));
    if (!device_ok(device))
        csr_device_free(device, on_device);
    return device_ok(device);
}

bool download_pattern(Device *device, const Csr *a, Csr *host) {
    *host =
        (Csr){a->rows, a->columns, a->nnz, host_alloc(&device->error, (int64_t)a->rows + 1, sizeof(int64_t)),
              .column = host_alloc(&device->error, a->nnz, sizeof(int32_t))};
    device_download(device, host->row_start, a->row_start, ((size_t)a->rows + 1) * sizeof(int64_t));
    return device_download(device, host->column, a->column, (size_t)a->nnz * sizeof(int32_t));
}

bool csr_download(Device *device, const Csr *on_device, Csr *host) {
    *host = (Csr){0};
    if (!device_ok(device) || !csr_alloc_like(host, *on_device, &device->error))
        return false;
    device_download(device, host->row_start, on_device->row_start,
                    ((size_t)host->rows + 1) * sizeof(int64_t));
    device_download(device, host->column, on_device->column, (size_t)host->nnz * sizeof(int32_t));
    if (!device_download(device, host->value, on_device->value,
                         (size_t)csr_value_count(host) * sizeof(double)))
        csr_free(host);
    return device_ok(device);
}
