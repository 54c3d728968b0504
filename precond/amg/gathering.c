#include "precond/amg/gathering.h"

#include <stdlib.h>
#include <string.h>

#include "precond/amg/gathering_loops.h"
#include "runtime/memory.h"

static void list_read_entries(GatheredLevel *gathering, const Halo *read) {
    Device *device = gathering->halo->device;
    const int size = gathering->part.height;
    gathering->read_count = (gathering->halo->own + (read ? read->ghosts : 0)) * size;
    int32_t *entry = host_alloc(&device->error, gathering->read_count, sizeof *entry);
    for (int32_t i = 0; entry && i < gathering->read_count; i++)
        entry[i] = (int32_t)halo_global_number(read ? read : gathering->halo, i / size) * size + i % size;
    gathering->read = device_uploaded(device, entry, gathering->read_count, sizeof *entry);
    free(entry);
}

GatheredLevel *gathering_create(Halo *halo, BlockCsr *part, const Halo *read, Precision precision) {
    Device *device = halo->device;
    GatheredLevel *gathering = host_alloc(&device->error, 1, sizeof *gathering);
    if (!gathering) {
        csr_device_free(device, &part->csr);
        halo_destroy(halo);
        return NULL;
    }
    *gathering = (GatheredLevel){halo, *part, precision, (int32_t)halo_global_count(halo) * part->height,
                                 .first_row = (int32_t)halo->first[own_rank(device->ranks)] * part->height};
    part->csr = (Csr){0};
    gathering->r = device_zeroed(device, gathering->rows, precision_bytes(precision));
    gathering->z = device_zeroed(device, gathering->rows, precision_bytes(precision));
    list_read_entries(gathering, read);
    return gathering;
}

void gathering_destroy(GatheredLevel *gathering) {
    if (!gathering)
        return;
    Device *device = gathering->halo->device;
    csr_device_free(device, &gathering->part.csr);
    device_free_each(device, gathering->r, gathering->z, gathering->read);
    halo_destroy(gathering->halo);
    free(gathering);
}

// From the host to the device, with `room` for more. Sets `total` to the count of all the ranks' items.
static void *join_parts(Device *device, const void *items, int64_t count, size_t item_bytes, int64_t room,
                        int64_t *total) {
    Parcels all = {0};
    void *joined = NULL;
    if (ranks_gather(device->ranks, &device->error, items, count, item_bytes, &all)) {
        *total = all.start[rank_count(device->ranks)];
        joined = device_alloc(device, *total + room, item_bytes);
        device_upload(device, joined, all.items, (size_t)*total * item_bytes);
    }
    parcels_free(&all);
    return joined;
}

void *gather_items(const GatheredLevel *gathering, void *items, size_t item_bytes) {
    if (!items)
        return NULL;
    Device *device = gathering->halo->device;
    int64_t count = gathering->halo->own;
    void *own = host_alloc(&device->error, count, item_bytes);
    device_download(device, own, items, (size_t)count * item_bytes);
    device_free(device, items);
    void *all = join_parts(device, own, count, item_bytes, 0, &count);
    free(own);
    return all;
}

// Writes a row in the order of the global numbers, where the ghosts of lower ranks precede the rank's own.
static void put_in_global_order(const Halo *halo, const BlockCsr *from, int32_t node, const BlockCsr *to) {
    const int64_t first = from->csr.row_start[node], lower = halo->ghost_start[own_rank(halo->device->ranks)];
    const int64_t own = entries_from(&from->csr, node, halo->own) - first,
                  moved = entries_from(&from->csr, node, halo->own + lower) - first;
    for (int64_t k = 0; k < length_of_row(&from->csr, node); k++) {
        const int64_t source = k < moved ? (k + own) % moved : k;
        to->csr.column[first + k] = (int32_t)halo_global_number(halo, from->csr.column[first + source]);
        for (int p = 0; p < from->height; p++) {
            const int64_t row = block_row_start(from, node, p);
            memcpy(to->csr.value + row + k * from->width, from->csr.value + row + source * from->width,
                   (size_t)from->width * sizeof(double));
        }
    }
}

static bool download_blocks(Device *device, const BlockCsr *a, BlockCsr *host) {
    *host = *a;
    if (download_pattern(device, &a->csr, &host->csr))
        host->csr.value = host_alloc(&device->error, block_value_count(a), sizeof(double));
    return device_download(device, host->csr.value, a->csr.value,
                           (size_t)block_value_count(a) * sizeof(double));
}

// Uses up the host's `own` starts. Rank 0 leads with the zero.
static int64_t *join_row_starts(Device *device, Csr *own) {
    int64_t *blocks_before = ranks_offsets(device->ranks, &device->error, own->nnz), count = 0;
    const int rank = own_rank(device->ranks), skipped = rank > 0;
    for (int32_t i = 0; blocks_before && i <= own->rows; i++)
        own->row_start[i] += blocks_before[rank];
    free(blocks_before);
    return join_parts(device, own->row_start + skipped, own->rows + 1 - skipped, sizeof(int64_t), 0, &count);
}

BlockCsr gather_matrix(const GatheredLevel *gathering) {
    Device *device = gathering->halo->device;
    const BlockCsr *part = &gathering->part;
    const int32_t nodes = (int32_t)halo_global_count(gathering->halo);
    BlockCsr whole = {{.rows = nodes, .columns = nodes}, part->height, part->width}, given = {0}, own = {0};
    if (download_blocks(device, part, &given) && download_blocks(device, part, &own)) {
        for (int32_t node = 0; node < own.csr.rows; node++)
            put_in_global_order(gathering->halo, &given, node, &own);
        int64_t values = 0;
        whole.csr.value =
            join_parts(device, own.csr.value, block_value_count(&own), sizeof(double), CSR_PADDING, &values);
        whole.csr.column =
            join_parts(device, own.csr.column, own.csr.nnz, sizeof(int32_t), CSR_PADDING, &whole.csr.nnz);
        whole.csr.row_start = join_row_starts(device, &own.csr);
    }
    csr_free(&given.csr);
    csr_free(&own.csr);
    return whole;
}

void gather_residual(const GatheredLevel *gathering, const void *own_r) {
    Device *device = gathering->halo->device;
    amg_place_own_part(device, gathering->rows,
                       (OwnPart){gathering->precision, gathering->first_row,
                                 gathering->halo->own * gathering->part.height, own_r, gathering->r});
    device_sum_over_ranks(device, gathering->r, gathering->rows, gathering->precision);
}

void read_correction(const GatheredLevel *gathering, void *read_z, const int *skip) {
    amg_read_entries(gathering->halo->device, gathering->read_count,
                     (EntryReading){gathering->precision, gathering->read, gathering->z, read_z, skip});
}
