// Reductions and exchanges of host memory.
#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"
#include "runtime/ranks/agreement.h"

bool ranks_reduce(Ranks *ranks, Error *error, void *values, int count, ItemType type, Combination how) {
    if (!ready_for_data(ranks, error) || !ranks)
        return error->status == STATUS_OK;
    ranks->messenger->reduce(ranks, CHANNEL_DATA, values, count, type, how);
    return wait_for_data(ranks, error);
}

int64_t ranks_sum(Ranks *ranks, Error *error, int64_t value) {
    ranks_reduce(ranks, error, &value, 1, ITEM_INT64, REDUCE_SUM);
    return value;
}

int64_t ranks_least(Ranks *ranks, Error *error, int64_t value) {
    ranks_reduce(ranks, error, &value, 1, ITEM_INT64, REDUCE_MIN);
    return value;
}

int64_t ranks_most(Ranks *ranks, Error *error, int64_t value) {
    ranks_reduce(ranks, error, &value, 1, ITEM_INT64, REDUCE_MAX);
    return value;
}

double ranks_total(Ranks *ranks, Error *error, double value) {
    ranks_reduce(ranks, error, &value, 1, ITEM_DOUBLE, REDUCE_SUM);
    return value;
}

double ranks_largest(Ranks *ranks, Error *error, double value) {
    ranks_reduce(ranks, error, &value, 1, ITEM_DOUBLE, REDUCE_MAX);
    return value;
}

bool ranks_any(Ranks *ranks, Error *error, bool value) {
    return ranks_most(ranks, error, value);
}

// Down a binomial tree.
bool ranks_broadcast(Ranks *ranks, Error *error, int root, void *data, size_t bytes) {
    if (!ready_for_data(ranks, error) || !ranks)
        return error->status == STATUS_OK;
    const int64_t count = ranks->count, place = (ranks->rank - root + count) % count;
    for (int64_t step = 1; step < count; step *= 2) {
        if (place < step && place + step < count)
            ranks->messenger->send(ranks, (int)((ranks->rank + step) % count), data, bytes);
        else if (place >= step && place < 2 * step)
            ranks->messenger->receive(ranks, (int)((ranks->rank - step + count) % count), data, bytes);
        wait_for_data(ranks, error);
    }
    return error->status == STATUS_OK;
}

static void accumulate(int64_t *offsets, int ranks) {
    for (int r = 0; r < ranks; r++)
        offsets[r + 1] += offsets[r];
}

int64_t *ranks_offsets(Ranks *ranks, Error *error, int64_t own) {
    const int count = rank_count(ranks);
    int64_t *offsets = host_zeroed(error, count + 1, sizeof *offsets);
    if (offsets)
        offsets[own_rank(ranks) + 1] = own;
    if (!ranks_reduce(ranks, error, offsets, count + 1, ITEM_INT64, REDUCE_SUM) || !offsets) {
        free(offsets);
        return NULL;
    }
    accumulate(offsets, count);
    return offsets;
}

int rank_holding(const int64_t *offsets, int ranks, int64_t index) {
    int low = 0;
    for (int count = ranks; count > 1; count -= count / 2)
        low += offsets[low + count / 2] <= index ? count / 2 : 0;
    return low;
}

void parcels_free(Parcels *parcels) {
    free(parcels->start);
    free(parcels->items);
    *parcels = (Parcels){0};
}

static size_t parcel_bytes(Parcels parcels, int rank, size_t item_bytes) {
    return (size_t)(parcels.start[rank + 1] - parcels.start[rank]) * item_bytes;
}

static char *parcel_of(Parcels parcels, int rank, size_t item_bytes) {
    return (char *)parcels.items + (size_t)parcels.start[rank] * item_bytes;
}

static void start_receiving(Ranks *ranks, Parcels in, size_t item_bytes) {
    for (int r = 0; r < rank_count(ranks); r++)
        if (r != own_rank(ranks) && parcel_bytes(in, r, item_bytes))
            ranks->messenger->receive(ranks, r, parcel_of(in, r, item_bytes),
                                      parcel_bytes(in, r, item_bytes));
}

static void deliver(Ranks *ranks, int to, const void *data, size_t bytes, Parcels in, size_t item_bytes) {
    if (to == own_rank(ranks))
        memcpy(parcel_of(in, to, item_bytes), data, bytes);
    else
        ranks->messenger->send(ranks, to, data, bytes);
}

bool ranks_start_exchange(Ranks *ranks, Error *error, Parcels out, size_t item_bytes, Parcels in) {
    if (!ready_for_data(ranks, error))
        return false;
    start_receiving(ranks, in, item_bytes);
    for (int r = 0; r < rank_count(ranks); r++)
        if (parcel_bytes(out, r, item_bytes))
            deliver(ranks, r, parcel_of(out, r, item_bytes), parcel_bytes(out, r, item_bytes), in,
                    item_bytes);
    return true;
}

bool ranks_finish_exchange(Ranks *ranks, Error *error) {
    return ranks ? wait_for_data(ranks, error) : error->status == STATUS_OK;
}

int64_t *ranks_incoming_starts(Ranks *ranks, Error *error, const int64_t *out_start) {
    const int count = rank_count(ranks);
    int64_t *sent = host_alloc(error, count, sizeof *sent);
    int64_t *start = host_zeroed(error, count + 1, sizeof *start);
    if (!ranks_agree(ranks, error) || !sent || !start) {
        free(sent);
        free(start);
        return NULL;
    }
    for (int r = 0; r < count; r++)
        start[r + 1] = sent[r] = out_start[r + 1] - out_start[r];
    if (ranks) {
        ranks->messenger->all_to_all(ranks, sent, start + 1);
        wait_for_data(ranks, error);
    }
    accumulate(start, count);
    free(sent);
    return start;
}

bool ranks_exchange(Ranks *ranks, Error *error, Parcels out, size_t item_bytes, Parcels *in) {
    *in = (Parcels){ranks_incoming_starts(ranks, error, out.start), NULL};
    if (in->start) {
        in->items = host_alloc(error, in->start[rank_count(ranks)], item_bytes);
        if (ranks_start_exchange(ranks, error, out, item_bytes, *in) && ranks_finish_exchange(ranks, error))
            return true;
    }
    parcels_free(in);
    return false;
}

bool ranks_gather(Ranks *ranks, Error *error, const void *items, int64_t count, size_t item_bytes,
                  Parcels *in) {
    *in = (Parcels){ranks_offsets(ranks, error, count), NULL};
    if (in->start)
        in->items = host_alloc(error, in->start[rank_count(ranks)], item_bytes);
    if (!ranks_agree(ranks, error) || !in->items) {
        parcels_free(in);
        return false;
    }
    start_receiving(ranks, *in, item_bytes);
    for (int r = 0; r < rank_count(ranks) && count > 0; r++)
        deliver(ranks, r, items, (size_t)count * item_bytes, *in, item_bytes);
    return ranks_finish_exchange(ranks, error);
}

void ranks_share_warnings(Ranks *ranks, Error *error, Warnings *warnings) {
    Parcels all;
    if (!ranks || !ranks_any(ranks, error, warnings->count) ||
        !ranks_gather(ranks, error, warnings->text, warnings->count, sizeof *warnings->text, &all))
        return;
    warnings->count = 0;
    for (int64_t i = 0; i < all.start[ranks->count]; i++)
        add_warning(warnings, "%s", (const char *)all.items + (size_t)i * sizeof *warnings->text);
    parcels_free(&all);
}
