// Each rank sends its entries in the ghosts' columns to the ghosts' owners.
#include "matrices/mirror_rows.h"

#include <stdlib.h>

#include "matrices/mirror_rows_loops.h"
#include "runtime/memory.h"
#include "runtime/primitives.h"

// On the host, in CSR order. NULL on failure.
static GhostEntry *list_entries(Device *device, const Csr *a, int64_t *count) {
    GhostEntryListing job = {*a, .start = row_lengths_alloc(device, a->rows)};
    count_ghost_column_entries(device, a->rows, job);
    exclusive_scan64(device, job.start, (int64_t)a->rows + 1);
    if (device_ok(device))
        device_download(device, count, job.start + a->rows, sizeof *count);
    job.entries = device_alloc(device, *count, sizeof *job.entries);
    list_ghost_column_entries(device, a->rows, job);
    GhostEntry *entries = host_alloc(&device->error, *count, sizeof *entries);
    device_download(device, entries, job.entries, (size_t)*count * sizeof *entries);
    device_free_each(device, job.start, job.entries);
    return entries;
}

static int owner_of(const Halo *halo, const GhostEntry *entry) {
    return rank_holding(halo->ghost_start, rank_count(halo->device->ranks), entry->column - halo->own);
}

// Each keeps the CSR order, with the columns as their owner numbers them.
static Parcels address_entries(const Halo *halo, const GhostEntry *entries, int64_t count) {
    Error *error = &halo->device->error;
    const int ranks = rank_count(halo->device->ranks);
    const Parcels out = {host_zeroed(error, ranks + 2, sizeof *out.start),
                         host_alloc(error, count, sizeof *entries)};
    if (error->status != STATUS_OK)
        return out;
    for (int64_t k = 0; k < count; k++)
        out.start[owner_of(halo, entries + k) + 2]++;
    for (int r = 0; r < ranks; r++)
        out.start[r + 2] += out.start[r + 1];
    for (const GhostEntry *entry = entries; entry < entries + count; entry++) {
        const int owner = owner_of(halo, entry);
        ((GhostEntry *)out.items)[out.start[owner + 1]++] =
            (GhostEntry){halo_global_number(halo, (int32_t)entry->row),
                         halo_global_number(halo, (int32_t)entry->column) - halo->first[owner],
                         {entry->value[0], entry->value[1]}};
    }
    return out;
}

// Entries arrive in CSR order. Those of rows that are no ghosts here mirror nothing.
static void assemble_rows(const Halo *halo, const GhostEntry *entries, int64_t count, Csr *rows) {
    int32_t started = 0;
    rows->nnz = 0;
    for (const GhostEntry *entry = entries; entry < entries + count; entry++) {
        const int32_t local = halo_local_number(halo, entry->row);
        if (local < 0)
            continue;
        while (started <= local - halo->own)
            rows->row_start[started++] = rows->nnz;
        rows->column[rows->nnz] = (int32_t)entry->column;
        store_scalar(rows->value, csr_precision(rows), rows->nnz++,
                     complex_of(entry->value[0], entry->value[1]));
    }
    while (started <= halo->ghosts)
        rows->row_start[started++] = rows->nnz;
}

bool fetch_mirror_rows(Device *device, const Csr *a, const Halo *halo, Csr *mirrors) {
    int64_t count = 0;
    GhostEntry *entries = list_entries(device, a, &count);
    Parcels out = address_entries(halo, entries, count), in;
    free(entries);
    ranks_exchange(device->ranks, &device->error, out, sizeof(GhostEntry), &in);
    parcels_free(&out);
    Csr host = {0};
    *mirrors = (Csr){0};
    count = in.start ? in.start[rank_count(device->ranks)] : 0;
    const Csr shape = {halo->ghosts, halo->own, count, .is_complex = a->is_complex};
    if (device_ok(device) && csr_alloc_like(&host, shape, &device->error)) {
        assemble_rows(halo, in.items, count, &host);
        csr_upload(device, &host, mirrors);
    }
    csr_free(&host);
    parcels_free(&in);
    return device_ok(device);
}
