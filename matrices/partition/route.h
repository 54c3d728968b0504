// How the items of an array on the host move to their new ranks, and back. They keep their relative order.
#pragma once

#include "matrices/partition/graph.h"

typedef struct {
    int32_t before, after; // this rank's items
    Buckets out;           // by their new rank
    int64_t *in_start;     // of those that come from each rank
} Route;

// All are collective. A route is zeroed on failure, and freeing that is harmless.
bool route_create(Device *device, const int32_t *owner, int32_t count, Route *route);
void route_free(Route *route);

bool route_forward(Device *device, const Route *route, const void *from, void *to, size_t item_bytes);
bool route_back(Device *device, const Route *route, const void *from, void *to, size_t item_bytes);
