#include "matrices/halo.h"

#include <stdlib.h>
#include <string.h>

#include "matrices/halo_loops.h"
#include "runtime/hash.h"
#include "runtime/memory.h"

static int64_t sent_count(const Halo *halo) {
    return halo->sent.start[rank_count(halo->device->ranks)];
}

// How many of the ascending numbers are below `number`.
static int64_t count_below(const int64_t *numbers, int64_t count, int64_t number) {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (numbers[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void ask_for_ghosts(Halo *halo) {
    Ranks *ranks = halo->device->ranks;
    Error *error = &halo->device->error;
    const int count = rank_count(ranks);
    halo->ghost_start = host_alloc(error, count + 1, sizeof *halo->ghost_start);
    int32_t *asked = host_alloc(error, halo->ghosts, sizeof *asked);
    if (halo->ghost_start && asked) {
        for (int r = 0; r <= count; r++)
            halo->ghost_start[r] = count_below(halo->ghost_number, halo->ghosts, halo->first[r]);
        for (int r = 0; r < count; r++)
            for (int64_t g = halo->ghost_start[r]; g < halo->ghost_start[r + 1]; g++)
                asked[g] = (int32_t)(halo->ghost_number[g] - halo->first[r]);
        ranks_exchange(ranks, error, (Parcels){halo->ghost_start, asked}, sizeof *asked, &halo->sent);
    }
    free(asked);
}

// With room for any precision.
static void allocate_exchange(Halo *halo) {
    Device *device = halo->device;
    Exchange *exchange = &halo->exchange;
    const int64_t sent = sent_count(halo);
    halo->sent_entries = device_uploaded(device, halo->sent.items, sent, sizeof *halo->sent_entries);
    exchange->out = (Parcels){halo->sent.start, device_alloc(device, sent, sizeof(Complex))};
    exchange->in = (Parcels){halo->ghost_start, device_zeroed(device, halo->ghosts, sizeof(Complex))};
    if (!device->is_gpu || device->nccl)
        return;
    exchange->staged_out = device_pinned_alloc(device, (size_t)(sent + halo->ghosts) * sizeof(Complex));
    exchange->staged_in = exchange->staged_out ? (Complex *)exchange->staged_out + sent : NULL;
}

Halo *halo_create(Device *device, int32_t own, int64_t *ghost_number, int32_t ghosts) {
    Halo *halo = host_zeroed(&device->error, 1, sizeof *halo);
    if (!halo) {
        free(ghost_number);
        return NULL;
    }
    *halo = (Halo){device, own, ghosts, ranks_offsets(device->ranks, &device->error, own),
                   .ghost_number = ghost_number};
    if (device_ok(device))
        ask_for_ghosts(halo);
    if (halo->sent.start && device_ok(device))
        allocate_exchange(halo);
    if (device_ok(device))
        return halo;
    halo_destroy(halo);
    return NULL;
}

void halo_destroy(Halo *halo) {
    if (!halo)
        return;
    device_free_each(halo->device, halo->sent_entries, halo->exchange.out.items, halo->exchange.in.items);
    device_pinned_free(halo->device, halo->exchange.staged_out);
    parcels_free(&halo->sent);
    free(halo->callers_number);
    free(halo->first);
    free(halo->ghost_number);
    free(halo->ghost_start);
    free(halo);
}

static int64_t column_at(GlobalColumns columns, int64_t k) {
    return (columns.wide ? ((const int64_t *)columns.numbers)[k] : ((const int32_t *)columns.numbers)[k]) -
           columns.base;
}

static int compare_numbers(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

// The distinct foreign columns, in a hash table. In a mesher's numbering nearly every entry has one, so
// sorting or searching for each would take most of a set-up.
typedef struct {
    int64_t *number; // of each, in the order in which they were met
    int32_t *slot;   // one more than a place in `number`, or 0
    int64_t count;
    int bits; // there are 2^bits slots, and room for half as many numbers
} ColumnSet;

static int32_t *slot_of(const ColumnSet *set, int64_t column) {
    const uint64_t mask = (UINT64_C(1) << set->bits) - 1;
    uint64_t at = golden_steps((uint64_t)column) >> (64 - set->bits);
    while (set->slot[at] && set->number[set->slot[at] - 1] != column)
        at = (at + 1) & mask;
    return &set->slot[at];
}

static bool grow_set(Error *error, ColumnSet *set) {
    int64_t *number = host_resize(error, set->number, INT64_C(1) << set->bits++, sizeof *number);
    set->number = number ? number : set->number;
    free(set->slot);
    set->slot = number ? host_zeroed(error, INT64_C(1) << set->bits, sizeof *set->slot) : NULL;
    for (int64_t g = 0; set->slot && g < set->count; g++)
        *slot_of(set, set->number[g]) = (int32_t)g + 1;
    return set->slot;
}

// Numbers the ghosts in the order in which they are met.
static bool meet_columns(Error *error, GlobalColumns columns, int64_t first, int32_t own, ColumnSet *set,
                         int32_t *local) {
    for (int64_t k = 0; k < columns.count; k++) {
        const int64_t column = column_at(columns, k);
        if (column >= first && column < first + own) {
            local[k] = (int32_t)(column - first);
            continue;
        }
        if (2 * set->count == INT64_C(1) << set->bits && !grow_set(error, set))
            return false;
        int32_t *slot = slot_of(set, column);
        if (!*slot && own + set->count == MAX_DIMENSION)
            return fail(error, STATUS_BAD_INPUT,
                        "one rank's rows name over %s columns, which is too many; use more ranks",
                        grouped(MAX_DIMENSION).text);
        if (!*slot) {
            set->number[set->count] = column;
            *slot = (int32_t)++set->count;
        }
        local[k] = own + *slot - 1;
    }
    return true;
}

// For free(): the ghosts in ascending order, which `local` then follows.
static int64_t *sort_ghosts(Error *error, const ColumnSet *set, int32_t own, int32_t *local, int64_t count) {
    int64_t *sorted = host_alloc(error, set->count, sizeof *sorted);
    int32_t *place = host_alloc(error, set->count, sizeof *place);
    if (sorted && place) {
        memcpy(sorted, set->number, (size_t)set->count * sizeof *sorted);
        qsort(sorted, (size_t)set->count, sizeof *sorted, compare_numbers);
        for (int64_t g = 0; g < set->count; g++)
            place[*slot_of(set, sorted[g]) - 1] = (int32_t)(own + g);
        for (int64_t k = 0; k < count; k++)
            local[k] = local[k] < own ? local[k] : place[local[k] - own];
    }
    free(place);
    return sorted;
}

Halo *halo_of_columns(Device *device, int32_t own, GlobalColumns columns, int32_t *local) {
    Error *error = &device->error;
    int64_t *first = ranks_offsets(device->ranks, error, own), *ghosts = NULL;
    ColumnSet set = {.bits = 6};
    if (first && grow_set(error, &set) &&
        meet_columns(error, columns, first[own_rank(device->ranks)], own, &set, local))
        ghosts = sort_ghosts(error, &set, own, local, columns.count);
    free(first);
    free(set.number);
    free(set.slot);
    return ghosts ? halo_create(device, own, ghosts, (int32_t)set.count) : NULL;
}

int64_t halo_global_count(const Halo *halo) {
    return halo->first[rank_count(halo->device->ranks)];
}

int64_t halo_global_number(const Halo *halo, int32_t local) {
    return local < halo->own ? halo->first[own_rank(halo->device->ranks)] + local
                             : halo->ghost_number[local - halo->own];
}

int64_t halo_callers_number(const Halo *halo, int32_t local) {
    return halo->callers_number ? halo->callers_number[local] : halo_global_number(halo, local);
}

int32_t halo_local_number(const Halo *halo, int64_t global) {
    const int64_t own = global - halo->first[own_rank(halo->device->ranks)];
    if (own >= 0 && own < halo->own)
        return (int32_t)own;
    const int64_t ghost = count_below(halo->ghost_number, halo->ghosts, global);
    return ghost < halo->ghosts && halo->ghost_number[ghost] == global ? (int32_t)(halo->own + ghost) : -1;
}

static bool exchange_packed(const Halo *halo, void *packed, void *ghosts, size_t item_bytes) {
    return exchange_known(halo->device, (Parcels){halo->sent.start, packed}, item_bytes,
                          (Parcels){halo->ghost_start, ghosts});
}

bool halo_share_on_host(const Halo *halo, void *items, size_t item_bytes) {
    const int32_t *entries = halo->sent.items;
    char *packed =
        device_ok(halo->device) ? host_alloc(&halo->device->error, sent_count(halo), item_bytes) : NULL;
    if (!packed)
        return false;
    for (int64_t i = 0; i < sent_count(halo); i++)
        memcpy(packed + (size_t)i * item_bytes, (const char *)items + (size_t)entries[i] * item_bytes,
               item_bytes);
    exchange_packed(halo, packed, (char *)items + (size_t)halo->own * item_bytes, item_bytes);
    free(packed);
    return device_ok(halo->device);
}

bool halo_share(const Halo *halo, void *items, size_t item_bytes) {
    Device *device = halo->device;
    if (!device->is_gpu)
        return halo_share_on_host(halo, items, item_bytes);
    const int64_t sent = sent_count(halo);
    void *packed = device_alloc(device, sent, item_bytes);
    char *staged = host_alloc(&device->error, sent + halo->ghosts, item_bytes);
    pack_halo_items(device, sent, (HaloPacking){halo->sent_entries, items, packed, item_bytes});
    if (device_download(device, staged, packed, (size_t)sent * item_bytes) &&
        exchange_packed(halo, staged, staged + (size_t)sent * item_bytes, item_bytes))
        device_upload(device, (char *)items + (size_t)halo->own * item_bytes,
                      staged + (size_t)sent * item_bytes, (size_t)halo->ghosts * item_bytes);
    device_free(device, packed);
    free(staged);
    return device_ok(device);
}

void halo_start(Halo *halo, const void *x, Precision precision) {
    halo->exchange.item_bytes = precision_bytes(precision);
    pack_halo_items(
        halo->device, sent_count(halo),
        (HaloPacking){halo->sent_entries, x, halo->exchange.out.items, halo->exchange.item_bytes});
    device_start_exchange(halo->device, &halo->exchange);
}

const void *halo_finish(Halo *halo) {
    device_finish_exchange(halo->device, &halo->exchange);
    return halo->exchange.in.items;
}
