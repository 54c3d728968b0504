#include "precond/amg/ghosts.h"

#include <stdlib.h>

#include "precond/amg/blocks.h"
#include "precond/amg/ghosts_loops.h"
#include "runtime/memory.h"

void *with_ghosts(const Halo *halo, void *items, size_t item_bytes) {
    if (!halo || !items)
        return items;
    void *longer = device_alloc(halo->device, (int64_t)halo->own + halo->ghosts, item_bytes);
    device_copy(halo->device, longer, items, (size_t)halo->own * item_bytes);
    device_free(halo->device, items);
    halo_share(halo, longer, item_bytes);
    return longer;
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
static bool download_border(Device *device, const Csr *a, Csr *border) {
    BorderEntries job = {.matrix = *a, .length = row_lengths_alloc(device, a->rows)};
    amg_measure_border(device, a->rows, job);
    if (pattern_from_row_lengths(device, job.length, a->rows, a->columns, INT64_MAX, &job.border))
        amg_list_border(device, a->rows, job);
    const bool downloaded = download_pattern(device, &job.border, border);
    csr_device_free(device, &job.border);
    return downloaded;
}

static int64_t node_of_column(const Halo *columns, ColumnNodes nodes, int32_t column) {
    return nodes.slot ? nodes.slot[column] / nodes.size : halo_global_number(columns, column);
}

// A row's node goes to each rank whose columns it names. Advances that rank's `place`, and writes unless
// `list` is NULL.
static void address_rows(const Halo *columns, const Csr *border, ColumnNodes nodes, int64_t *place,
                         int64_t *list) {
    const int ranks = rank_count(columns->device->ranks);
    for (int32_t row = 0; row < border->rows; row++) {
        for (int64_t k = border->row_start[row]; k < border->row_start[row + 1];) {
            const int owner = rank_holding(columns->ghost_start, ranks, border->column[k] - columns->own);
            if (list)
                list[place[owner]] = node_of_column(columns, nodes, row);
            place[owner]++;
            k = entries_from(border, row, columns->own + columns->ghost_start[owner + 1]);
        }
    }
}

// The foreign nodes whose rows name this rank's.
static bool find_readers(const Halo *columns, const Csr *border, ColumnNodes nodes, Parcels *readers) {
    Device *device = columns->device;
    const int ranks = rank_count(device->ranks);
    Parcels out = {host_zeroed(&device->error, ranks + 2, sizeof *out.start),
                   host_alloc(&device->error, border->nnz, sizeof(int64_t))};
    if (out.start && out.items) {
        address_rows(columns, border, nodes, out.start + 2, NULL);
        for (int r = 0; r < ranks; r++)
            out.start[r + 2] += out.start[r + 1];
        address_rows(columns, border, nodes, out.start + 1, out.items);
    }
    const bool found = out.start && out.items &&
                       ranks_exchange(device->ranks, &device->error, out, sizeof(int64_t), readers);
    parcels_free(&out);
    return found;
}

Halo *mutual_halo(const Halo *columns, const Csr *a, ColumnNodes nodes) {
    if (!columns)
        return NULL;
    Device *device = columns->device;
    Csr border = {0};
    Parcels readers = {0};
    Halo *halo = NULL;
    if (download_border(device, a, &border) && find_readers(columns, &border, nodes, &readers)) {
        const int64_t count = border.nnz + readers.start[rank_count(device->ranks)];
        int64_t *numbers = host_alloc(&device->error, count, sizeof *numbers);
        int32_t *local = host_alloc(&device->error, count, sizeof *local);
        for (int64_t k = 0; numbers && k < count; k++)
            numbers[k] = k < border.nnz ? node_of_column(columns, nodes, border.column[k])
                                        : ((const int64_t *)readers.items)[k - border.nnz];
        if (numbers && local)
            halo = halo_of_columns(device, nodes.own, (GlobalColumns){numbers, count, 0, true}, local);
        free(numbers);
        free(local);
    }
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
    if (to)
        a->columns = to->own + to->ghosts;
}
