// Scans and sorts on either device. All are queued on the stream and repeatable to the bit.
#pragma once

#include "runtime/device.h"

BEGIN_C

// In place: values[i] becomes the sum of those before it.
void exclusive_scan32(Device *device, int32_t *values, int64_t count);
void exclusive_scan64(Device *device, int64_t *values, int64_t count);

// In place, stable and ascending, on the low `key_bits` of each key. `payload` is NULL, or has items of
// `payload_bytes` (4 or 8) that move with their keys.
void sort_by_key(Device *device, uint64_t *keys, int key_bits, void *payload, size_t payload_bytes,
                 int64_t count);

// The bits that keys below `count` take.
static inline int key_bits_for(int32_t count) {
    int bits = 1;
    while (((int64_t)1 << bits) < count)
        bits++;
    return bits;
}

END_C
