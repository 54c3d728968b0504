#include "matrices/partition/route.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/memory.h"

bool route_create(Device *device, const int32_t *owner, int32_t count, Route *route) {
    const int ranks = rank_count(device->ranks);
    *route = (Route){.before = count};
    if (device_ok(device) && sort_into_buckets(&device->error, owner, count, ranks, &route->out))
        route->in_start = ranks_incoming_starts(device->ranks, &device->error, route->out.start);
    if (route->in_start && route->in_start[ranks] > MAX_DIMENSION)
        fail(&device->error, STATUS_BAD_INPUT,
             "an even share of the work is %s rows, which is too many; use more ranks",
             grouped(route->in_start[ranks]).text);
    if (route->in_start && device_ok(device))
        route->after = (int32_t)route->in_start[ranks];
    else
        route_free(route);
    return device_ok(device);
}

void route_free(Route *route) {
    buckets_free(&route->out);
    free(route->in_start);
    *route = (Route){0};
}

// Every solve moves doubles, so their size is spelt out for the compiler.
static void copy_item(void *to, int64_t at, const void *from, int64_t index, size_t item_bytes) {
    if (item_bytes == sizeof(double))
        memcpy((double *)to + at, (const double *)from + index, sizeof(double));
    else
        memcpy((char *)to + (size_t)at * item_bytes, (const char *)from + (size_t)index * item_bytes,
               item_bytes);
}

bool route_forward(Device *device, const Route *route, const void *from, void *to, size_t item_bytes) {
    void *packed = device_ok(device) ? host_alloc(&device->error, route->before, item_bytes) : NULL;
    for (int32_t i = 0; packed && i < route->before; i++)
        copy_item(packed, i, from, route->out.item[i], item_bytes);
    const bool moved = exchange_known(device, (Parcels){route->out.start, packed}, item_bytes,
                                      (Parcels){route->in_start, to});
    free(packed);
    return moved;
}

bool route_back(Device *device, const Route *route, const void *from, void *to, size_t item_bytes) {
    void *packed = host_alloc(&device->error, route->before, item_bytes);
    const bool moved = exchange_known(device, (Parcels){route->in_start, (void *)from}, item_bytes,
                                      (Parcels){route->out.start, packed});
    for (int32_t i = 0; moved && i < route->before; i++)
        copy_item(to, route->out.item[i], packed, i, item_bytes);
    free(packed);
    return moved;
}
