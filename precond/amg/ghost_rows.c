// Only the rows on the ranks' borders pass through the host.
#include "precond/amg/ghost_rows.h"

#include <stdlib.h>

#include "precond/amg/ghost_rows_loops.h"
#include "runtime/memory.h"

static int64_t listed_count(const Device *device, BlockList list) {
    return list.start[rank_count(device->ranks)];
}

// On the host: where each row starts, the ghosts' too.
static int64_t *find_row_starts(const Halo *rows, const Csr *a) {
    Device *device = rows->device;
    const int64_t count = (int64_t)rows->own + rows->ghosts;
    int64_t *start = host_alloc(&device->error, count + 1, sizeof *start);
    if (start && device_download(device, start, a->row_start, ((size_t)rows->own + 1) * sizeof *start)) {
        for (int64_t row = rows->own; row > 0; row--)
            start[row] -= start[row - 1];
        if (halo_share_on_host(rows, start + 1, sizeof *start)) {
            for (int64_t row = 0; row < count; row++)
                start[row + 1] += start[row];
            return start;
        }
    }
    free(start);
    return NULL;
}

static bool list_sent_blocks(const Halo *rows, const int64_t *row_start, BlockList *sent) {
    Device *device = rows->device;
    const int ranks = rank_count(device->ranks);
    const int32_t *row = rows->sent.items;
    sent->start = host_zeroed(&device->error, ranks + 1, sizeof *sent->start);
    if (!sent->start)
        return false;
    int64_t count = 0;
    for (int r = 0; r < ranks; r++) {
        for (int64_t i = rows->sent.start[r]; i < rows->sent.start[r + 1]; i++)
            count += row_start[row[i] + 1] - row_start[row[i]];
        sent->start[r + 1] = count;
    }
    int64_t *place = host_alloc(&device->error, count, sizeof *place);
    for (int64_t i = 0, at = 0; place && i < rows->sent.start[ranks]; i++)
        for (int64_t k = row_start[row[i]]; k < row_start[row[i] + 1]; k++)
            place[at++] = k;
    sent->place = device_uploaded(device, place, count, sizeof *place);
    free(place);
    return device_ok(device);
}

// Receives the global columns of the ghosts' rows.
static bool exchange_columns(const Halo *columns, const Csr *a, BlockList sent, Parcels *received) {
    Device *device = columns->device;
    const int64_t count = listed_count(device, sent);
    int32_t *packed = device_alloc(device, count, sizeof *packed);
    amg_pack_columns(device, count, (BlockPacking){{*a, 1, 1}, sent.place, packed, NULL});
    const bool exchanged = exchange_numbers(columns, packed, sent.start, received);
    device_free(device, packed);
    return exchanged;
}

static int compare_keys(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

// A row arrives in the order of its owner's numbers. Returns, on the device, where each block has gone.
static int64_t *sort_ghost_rows(const Halo *rows, const int64_t *row_start, int32_t *column) {
    const int64_t *start = row_start + rows->own, count = start[rows->ghosts] - start[0];
    int64_t *keys = host_alloc(&rows->device->error, 2 * count, sizeof *keys);
    if (!keys)
        return NULL;
    int64_t *place = keys + count;
    for (int32_t g = 0; g < rows->ghosts; g++) {
        const int64_t first = start[g] - start[0], length = start[g + 1] - start[g];
        for (int64_t k = 0; k < length; k++)
            keys[k] = (int64_t)column[first + k] << 32 | k;
        qsort(keys, (size_t)length, sizeof *keys, compare_keys);
        for (int64_t k = 0; k < length; k++) {
            column[first + k] = (int32_t)(keys[k] >> 32);
            place[first + (keys[k] & INT32_MAX)] = start[g] + k;
        }
    }
    int64_t *on_device = device_uploaded(rows->device, place, count, sizeof *place);
    free(keys);
    return on_device;
}

// The same as ghost_rows_append(), but `a` stays, and the pattern goes to `longer`.
static Halo *append_to_copy(const Halo *rows, const Halo *columns, const Csr *a, Csr *longer,
                            GhostRows *appended) {
    Device *device = rows->device;
    *appended = (GhostRows){.halo = rows, .own_blocks = a->nnz};
    int64_t *row_start = find_row_starts(rows, a), count = 0;
    Parcels received = {0};
    int32_t *column = NULL;
    Halo *wider = NULL;
    if (row_start && list_sent_blocks(rows, row_start, &appended->sent) &&
        exchange_columns(columns, a, appended->sent, &received)) {
        count = received.start[rank_count(device->ranks)];
        wider = widened_halo(columns, received.items, count, &column);
    }
    appended->received.start = received.start;
    if (wider) {
        appended->received.place = sort_ghost_rows(rows, row_start, column);
        *longer = (Csr){rows->own + rows->ghosts, wider->own + wider->ghosts, .nnz = a->nnz + count};
        longer->row_start = device_uploaded(device, row_start, (int64_t)longer->rows + 1, sizeof *row_start);
        longer->column = device_alloc(device, longer->nnz + CSR_PADDING, sizeof *column);
        device_copy(device, longer->column, a->column, (size_t)a->nnz * sizeof *column);
        renumber_ghosts(columns, wider, longer->column, a->nnz);
        if (device_ok(device))
            device_upload(device, longer->column + a->nnz, column, (size_t)count * sizeof *column);
    }
    free(row_start);
    free(received.items);
    free(column);
    return wider;
}

Halo *ghost_rows_append(const Halo *rows, const Halo *columns, Csr *a, GhostRows *appended) {
    if (!rows || !columns)
        return NULL;
    Csr longer = {0};
    Halo *wider = append_to_copy(rows, columns, a, &longer, appended);
    csr_device_free(rows->device, a);
    *a = longer;
    return wider;
}

void ghost_rows_free(Device *device, GhostRows *appended) {
    free(appended->sent.start);
    free(appended->received.start);
    device_free_each(device, appended->sent.place, appended->received.place);
    *appended = (GhostRows){0};
}

void ghost_rows_fill(const GhostRows *appended, const BlockCsr *a) {
    if (!appended->received.place) // the last to be made
        return;
    Device *device = appended->halo->device;
    const size_t block_bytes = (size_t)a->height * a->width * sizeof(double);
    const int64_t sent = listed_count(device, appended->sent),
                  received = listed_count(device, appended->received);
    double *packed = device_alloc(device, max64(sent, received), block_bytes);
    const Parcels out = {appended->sent.start, host_alloc(&device->error, sent, block_bytes)},
                  in = {appended->received.start, host_alloc(&device->error, received, block_bytes)};
    amg_pack_blocks(device, sent * a->height, (BlockPacking){*a, appended->sent.place, NULL, packed});
    device_download(device, out.items, packed, (size_t)sent * block_bytes);
    exchange_known(device, out, block_bytes, in);
    device_upload(device, packed, in.items, (size_t)received * block_bytes);
    amg_unpack_blocks(device, received * a->height,
                      (BlockPacking){*a, appended->received.place, NULL, packed});
    device_free(device, packed);
    free(out.items);
    free(in.items);
}

BlockCsr own_rows(const GhostRows *appended, const BlockCsr *a) {
    BlockCsr own = *a;
    if (appended->halo) {
        own.csr.rows = appended->halo->own;
        own.csr.nnz = appended->own_blocks;
    }
    return own;
}

Csr mirror_entries(const Halo *halo, const Csr *a) {
    if (!halo)
        return *a;
    BlockCsr mirrors = {.height = 1, .width = 1};
    GhostRows appended;
    halo_destroy(append_to_copy(halo, halo, a, &mirrors.csr, &appended));
    block_values_alloc(halo->device, &mirrors);
    device_copy(halo->device, mirrors.csr.value, a->value, (size_t)a->nnz * sizeof *a->value);
    ghost_rows_fill(&appended, &mirrors);
    ghost_rows_free(halo->device, &appended);
    return mirrors.csr;
}

void mirror_entries_free(const Halo *halo, Csr *mirrors) {
    if (halo)
        csr_device_free(halo->device, mirrors);
}
