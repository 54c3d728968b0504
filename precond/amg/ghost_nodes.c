#include "precond/amg/ghost_nodes.h"

#include <stdlib.h>

#include "runtime/memory.h"

// On the host, for each column: its slot among those of all ranks.
static int64_t *find_global_slots(const Halo *halo, const Nodes *nodes) {
    Device *device = halo->device;
    int64_t *first = ranks_offsets(device->ranks, &device->error, (int64_t)nodes->count * nodes->size);
    int64_t *global = host_alloc(&device->error, (int64_t)halo->own + halo->ghosts, sizeof *global);
    int32_t *own = nodes->slot ? host_alloc(&device->error, halo->own, sizeof *own) : NULL;
    if (own)
        device_download(device, own, nodes->slot, (size_t)halo->own * sizeof *own);
    for (int32_t i = 0; first && global && device_ok(device) && i < halo->own; i++)
        global[i] = first[own_rank(device->ranks)] + (own ? own[i] : i);
    free(first);
    free(own);
    if (halo_share_on_host(halo, global, sizeof *global))
        return global;
    free(global);
    return NULL;
}

static Halo *halo_of_nodes(const Halo *halo, const int64_t *global_slot, const Nodes *nodes) {
    int64_t *numbers = host_alloc(&halo->device->error, halo->ghosts, sizeof *numbers);
    if (!numbers)
        return NULL;
    int32_t count = 0;
    for (int32_t g = 0; g < halo->ghosts; g++) {
        const int64_t node = global_slot[halo->own + g] / nodes->size;
        if (count == 0 || numbers[count - 1] != node)
            numbers[count++] = node;
    }
    Halo *node_halo = halo_create(halo->device, nodes->count, numbers, count);
    if (!node_halo || unknowns_fit(node_halo, nodes->size))
        return node_halo;
    halo_destroy(node_halo);
    return NULL;
}

static int32_t *place_ghosts(const Halo *halo, const int64_t *global_slot, const Halo *node_halo, int size) {
    int32_t *column = host_alloc(&halo->device->error, halo->ghosts, sizeof *column);
    for (int32_t g = 0; column && g < halo->ghosts; g++) {
        const int64_t slot = global_slot[halo->own + g];
        const int64_t ghost_node = halo_local_number(node_halo, slot / size) - node_halo->own;
        column[g] = (int32_t)(halo->own + ghost_node * size + slot % size);
    }
    int32_t *on_device = device_uploaded(halo->device, column, halo->ghosts, sizeof *column);
    free(column);
    return on_device;
}

// Uses up an array on the device, keeps its first entries, and appends `added` that go up in even steps.
static int32_t *continued(Device *device, int32_t *array, int64_t kept, int64_t added, int64_t from,
                          int step) {
    int32_t *longer = device_alloc(device, kept + added, sizeof *longer);
    int32_t *tail = host_alloc(&device->error, added, sizeof *tail);
    for (int64_t k = 0; tail && k < added; k++)
        tail[k] = (int32_t)(from + k * step);
    device_copy(device, longer, array, (size_t)kept * sizeof *longer);
    if (longer)
        device_upload(device, longer + kept, tail, (size_t)added * sizeof *tail);
    device_free(device, array);
    free(tail);
    return longer;
}

Halo *ghost_nodes_find(const Halo *halo, Nodes *nodes, int32_t **ghost_column) {
    int64_t *global_slot = halo ? find_global_slots(halo, nodes) : NULL;
    if (!global_slot)
        return NULL;
    const int size = nodes->size;
    Halo *node_halo = halo_of_nodes(halo, global_slot, nodes);
    if (node_halo)
        *ghost_column = place_ghosts(halo, global_slot, node_halo, size);
    if (node_halo && nodes->slot) {
        const int64_t ghosts = node_halo->ghosts;
        nodes->slot =
            continued(halo->device, nodes->slot, halo->own, ghosts * size, (int64_t)nodes->count * size, 1);
        nodes->first_row =
            continued(halo->device, nodes->first_row, nodes->count, ghosts + 1, halo->own, size);
    }
    free(global_slot);
    return node_halo;
}
