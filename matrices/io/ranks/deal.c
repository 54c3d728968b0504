// The arrays travel one after another, so a rank never holds more than one of them twice.
#include "matrices/io/ranks/deal.h"

#include "runtime/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t count;
    int64_t *start;  // of each rank's items, once they are grouped
    int32_t *owner;  // of each item; NULL where they are grouped already
    int64_t arrived; // in the last exchange
} Delivery;

// Plain values are numbered from `first`.
static Delivery plan_delivery(const Deal *deal, const Triplets *items, bool indexed, int64_t first) {
    const int ranks = rank_count(deal->ranks);
    const int64_t *first_row = deal->first_row;
    Delivery delivery = {items->count, host_zeroed(deal->error, ranks + 1, sizeof *delivery.start),
                         .owner = host_alloc(deal->error, items->count, sizeof *delivery.owner)};
    if (!delivery.start || !delivery.owner)
        return delivery;
    bool grouped_already = true;
    for (int64_t k = 0, owner = 0; k < items->count; k++) {
        const int64_t row = indexed ? position_of(items, k).row : (first + k) % first_row[ranks];
        grouped_already &= row >= first_row[owner];
        if (row < first_row[owner] || row >= first_row[owner + 1])
            owner = rank_holding(first_row, ranks, row);
        delivery.owner[k] = (int32_t)owner;
        delivery.start[owner + 1]++;
    }
    for (int r = 0; r < ranks; r++)
        delivery.start[r + 1] += delivery.start[r];
    if (grouped_already) {
        free(delivery.owner);
        delivery.owner = NULL;
    }
    return delivery;
}

// Stable. Frees `items`.
static void *group_by_owner(const Deal *deal, const Delivery *delivery, char *items, size_t size) {
    const int ranks = rank_count(deal->ranks);
    int64_t *next = host_alloc(deal->error, ranks, sizeof *next);
    char *sorted = host_alloc(deal->error, delivery->count, size);
    if (next && sorted) {
        memcpy(next, delivery->start, (size_t)ranks * sizeof *next);
        for (int64_t k = 0; k < delivery->count; k++)
            memcpy(sorted + (size_t)next[delivery->owner[k]]++ * size, items + (size_t)k * size, size);
    }
    free(next);
    free(items);
    return sorted;
}

// Frees `items`. Returns `own`, wherever it has moved, with what arrived at its end.
static void *deal_array(const Deal *deal, Delivery *delivery, void *items, size_t size, void *own) {
    if (delivery->owner && deal->error->status == STATUS_OK)
        items = group_by_owner(deal, delivery, items, size);
    Parcels in;
    const bool arrived =
        ranks_exchange(deal->ranks, deal->error, (Parcels){delivery->start, items}, size, &in);
    free(items);
    if (!arrived)
        return own;
    delivery->arrived = in.start[rank_count(deal->ranks)];
    char *joined = own ? host_resize(deal->error, own, deal->own.count + delivery->arrived, size) : in.items;
    if (own && joined)
        memcpy(joined + (size_t)deal->own.count * size, in.items, (size_t)delivery->arrived * size);
    if (!own)
        in.items = NULL;
    parcels_free(&in);
    return joined ? joined : own;
}

// The values go last.
static bool finish_delivery(Deal *deal, Delivery *delivery, Triplets *items) {
    deal->own.value =
        deal_array(deal, delivery, items->value, value_bytes(deal->is_complex), deal->own.value);
    deal->own.is_complex = deal->is_complex;
    *items = (Triplets){0};
    free(delivery->start);
    free(delivery->owner);
    if (deal->error->status != STATUS_OK)
        return false;
    deal->own.capacity = deal->own.count += delivery->arrived;
    return true;
}

bool deal_entries(Deal *deal, Triplets *entries, int64_t *lines) {
    Triplets *own = &deal->own;
    Delivery delivery = plan_delivery(deal, entries, true, 0);
    if (deal->wide) {
        own->wide = deal_array(deal, &delivery, entries->wide, sizeof *own->wide, own->wide);
    } else {
        own->row = deal_array(deal, &delivery, entries->row, sizeof *own->row, own->row);
        own->column = deal_array(deal, &delivery, entries->column, sizeof *own->column, own->column);
    }
    if (lines)
        deal->line = deal_array(deal, &delivery, lines, sizeof *lines, deal->line);
    return finish_delivery(deal, &delivery, entries);
}

bool deal_values(Deal *deal, Triplets *values, int64_t first) {
    Delivery delivery = plan_delivery(deal, values, false, first);
    return finish_delivery(deal, &delivery, values);
}

bool deal_images(Deal *deal, Mirror mirror) {
    const Triplets *own = &deal->own;
    Triplets images = {.is_complex = deal->is_complex};
    const bool room = deal->wide ? triplets_reserve_wide(&images, own->count, deal->error)
                                 : triplets_reserve(&images, own->count, deal->error);
    for (int64_t k = 0; room && k < own->count; k++) {
        const WidePosition at = position_of(own, k);
        if (at.row == at.column)
            continue;
        if (deal->wide) {
            images.wide[images.count] = (WidePosition){at.column, at.row};
        } else {
            images.row[images.count] = (int32_t)at.column;
            images.column[images.count] = (int32_t)at.row;
        }
        set_triplet_value(&images, images.count++, mirror_image(mirror, triplet_value(own, k)));
    }
    return deal_entries(deal, &images, NULL);
}

void deal_free(Deal *deal) {
    triplets_free(&deal->own);
    free(deal->first_row);
    free(deal->line);
    *deal = (Deal){0};
}
