#include "precond/amg/ghosts.h"

#include <stdlib.h>

#include "matrices/halo_loops.h"
#include "precond/amg/blocks.h"
#include "precond/amg/ghosts_loops.h"
#include "runtime/memory.h"

void *copy_with_ghosts(const Halo *halo, const void *items, size_t item_bytes) {
    if (!halo || !items)
        return NULL;
    void *longer = device_alloc(halo->device, (int64_t)halo->own + halo->ghosts, item_bytes);
    device_copy(halo->device, longer, items, (size_t)halo->own * item_bytes);
    halo_share(halo, longer, item_bytes);
    return longer;
}

void *with_ghosts(const Halo *halo, void *items, size_t item_bytes) {
    if (!halo)
        return items;
    void *longer = copy_with_ghosts(halo, items, item_bytes);
    device_free(halo->device, items);
    return longer;
}

Halo *widened_halo(const Halo *halo, const int64_t *further, int64_t count, int32_t **local) {
    const int64_t all = count + halo->ghosts;
    int64_t *global = host_alloc(&halo->device->error, all, sizeof *global);
    int32_t *found = host_alloc(&halo->device->error, all, sizeof *found);
    for (int64_t k = 0; global && k < all; k++)
        global[k] = k < count ? further[k] : halo->ghost_number[k - count];
    Halo *wider = global && found
                      ? halo_of_columns(halo->device, halo->own, (GlobalColumns){global, all, 0, true}, found)
                      : NULL;
    free(global);
    if (local)
        *local = found;
    else
        free(found);
    return wider;
}

bool exchange_numbers(const Halo *numbering, const int32_t *numbers, int64_t *start, Parcels *received) {
    Device *device = numbering->device;
    const int64_t count = start[rank_count(device->ranks)];
    int32_t *local = host_alloc(&device->error, count, sizeof *local);
    int64_t *global = host_alloc(&device->error, count, sizeof *global);
    const bool ready =
        local && global && device_download(device, local, numbers, (size_t)count * sizeof *local);
    for (int64_t k = 0; ready && k < count; k++)
        global[k] = local[k] < 0 ? local[k] : halo_global_number(numbering, local[k]);
    const bool exchanged = ready && ranks_exchange(device->ranks, &device->error, (Parcels){start, global},
                                                   sizeof *global, received);
    free(local);
    free(global);
    return exchanged;
}

// From the ghosts' global labels.
static Halo *take_ghost_labels(const Halo *rows, const Halo *numbering, const int64_t *global,
                               int32_t *labels) {
    Device *device = rows->device;
    int64_t *named = host_alloc(&device->error, rows->ghosts, sizeof *named), count = 0;
    int32_t *local = host_alloc(&device->error, rows->ghosts, sizeof *local);
    for (int32_t g = 0; named && g < rows->ghosts; g++)
        if (global[g] >= 0)
            named[count++] = global[g];
    Halo *wider = named && local ? widened_halo(numbering, named, count, NULL) : NULL;
    for (int32_t g = 0; wider && g < rows->ghosts; g++)
        local[g] = global[g] < 0 ? (int32_t)global[g] : halo_local_number(wider, global[g]);
    renumber_ghosts(numbering, wider, labels, rows->own);
    device_upload(device, labels + rows->own, local, (size_t)rows->ghosts * sizeof *local);
    free(named);
    free(local);
    return wider;
}

Halo *fill_ghost_labels(const Halo *rows, const Halo *numbering, int32_t *labels) {
    if (!rows || !numbering)
        return NULL;
    Device *device = rows->device;
    const int64_t sent = rows->sent.start[rank_count(device->ranks)];
    int32_t *packed = device_alloc(device, sent, sizeof *packed);
    pack_halo_items(device, sent, (HaloPacking){rows->sent_entries, labels, packed, sizeof *packed});
    Parcels received = {0};
    Halo *wider = exchange_numbers(numbering, packed, rows->sent.start, &received)
                      ? take_ghost_labels(rows, numbering, received.items, labels)
                      : NULL;
    parcels_free(&received);
    device_free(device, packed);
    return wider;
}

bool unknowns_fit(const Halo *nodes, int size) {
    const int64_t count = ((int64_t)nodes->own + nodes->ghosts) * size;
    return count <= MAX_DIMENSION ||
           fail(&nodes->device->error, STATUS_BAD_INPUT,
                "multigrid needs %s columns on one rank, which is too many; use more ranks",
                grouped(count).text);
}

Halo *halo_of_unknowns(const Halo *nodes, int size) {
    if (!nodes || !unknowns_fit(nodes, size))
        return NULL;
    const int32_t ghosts = nodes->ghosts * size;
    int64_t *numbers = host_alloc(&nodes->device->error, ghosts, sizeof *numbers);
    if (!numbers)
        return NULL;
    for (int64_t g = 0; g < ghosts; g++)
        numbers[g] = nodes->ghost_number[g / size] * size + g % size;
    return halo_create(nodes->device, nodes->own * size, numbers, ghosts);
}

// The pattern of the entries in the ghosts' columns, on the host.
static bool download_border(const Halo *columns, const Csr *a, Csr *border) {
    Device *device = columns->device;
    BorderEntries job = {
        .matrix = *a, .own_columns = columns->own, .length = row_lengths_alloc(device, a->rows)};
    amg_measure_border(device, a->rows, job);
    if (pattern_from_row_lengths(device, job.length, a->rows, a->columns, INT64_MAX, &job.border))
        amg_list_border(device, a->rows, job);
    const bool downloaded = download_pattern(device, &job.border, border);
    csr_device_free(device, &job.border);
    return downloaded;
}

Halo *halo_of_entries(const Halo *columns, const Csr *a) {
    if (!columns)
        return NULL;
    Csr border;
    int64_t *global = download_border(columns, a, &border)
                          ? host_alloc(&columns->device->error, border.nnz, sizeof *global)
                          : NULL;
    for (int64_t k = 0; global && k < border.nnz; k++)
        global[k] = halo_global_number(columns, border.column[k]);
    Halo *halo = global ? halo_of_columns(columns->device, columns->own,
                                          (GlobalColumns){global, border.nnz, 0, true}, border.column)
                        : NULL;
    free(global);
    csr_free(&border);
    return halo;
}

// A row's number goes to each rank whose columns it names. Advances that rank's `place`, and writes unless
// `list` is NULL.
static void address_rows(const Halo *rows, const Halo *columns, const Csr *border, int64_t *place,
                         int64_t *list) {
    const int ranks = rank_count(columns->device->ranks);
    for (int32_t row = 0; row < border->rows; row++) {
        for (int64_t k = border->row_start[row]; k < border->row_start[row + 1];) {
            const int owner = rank_holding(columns->ghost_start, ranks, border->column[k] - columns->own);
            if (list)
                list[place[owner]] = halo_global_number(rows, row);
            place[owner]++;
            k = entries_from(border, row, columns->own + columns->ghost_start[owner + 1]);
        }
    }
}

Halo *halo_with_readers(const Halo *rows, const Halo *columns, const Csr *a) {
    if (!rows || !columns)
        return NULL;
    Device *device = rows->device;
    const int ranks = rank_count(device->ranks);
    Csr border;
    const bool listed = download_border(columns, a, &border);
    Parcels out = {host_zeroed(&device->error, ranks + 2, sizeof *out.start),
                   host_alloc(&device->error, border.nnz, sizeof(int64_t))},
            readers = {0};
    Halo *halo = NULL;
    if (listed && out.start && out.items) {
        address_rows(rows, columns, &border, out.start + 2, NULL);
        for (int r = 0; r < ranks; r++)
            out.start[r + 2] += out.start[r + 1];
        address_rows(rows, columns, &border, out.start + 1, out.items);
        if (ranks_exchange(device->ranks, &device->error, out, sizeof(int64_t), &readers))
            halo = widened_halo(rows, readers.items, readers.start[ranks], NULL);
    }
    parcels_free(&out);
    parcels_free(&readers);
    csr_free(&border);
    return halo;
}

void map_ghosts(Device *device, int32_t own, const int32_t *map, int32_t *numbers, int64_t count) {
    amg_map_ghosts(device, count, (GhostMap){own, map, numbers});
}

void renumber_ghosts(const Halo *from, const Halo *to, int32_t *numbers, int64_t count) {
    int32_t *map = from && to ? host_alloc(&from->device->error, from->ghosts, sizeof *map) : NULL;
    if (!map)
        return;
    for (int32_t g = 0; g < from->ghosts; g++)
        map[g] = halo_local_number(to, from->ghost_number[g]);
    int32_t *on_device = device_uploaded(from->device, map, from->ghosts, sizeof *map);
    map_ghosts(from->device, from->own, on_device, numbers, count);
    device_free(from->device, on_device);
    free(map);
}

void renumber_columns(const Halo *from, const Halo *to, Csr *a) {
    renumber_ghosts(from, to, a->column, a->nnz);
    if (from && to)
        a->columns = to->own + to->ghosts;
}
