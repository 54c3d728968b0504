#pragma once

#include "runtime/loop.h"

typedef struct {
    double *alone, *interleaved;
    int width_bits, slot;
} SlotTransfer;

LOOP(copy_to_slot, SlotTransfer) {
    a.interleaved[(i << a.width_bits) + a.slot] = a.alone[i];
}

LOOP(copy_from_slot, SlotTransfer) {
    a.alone[i] = a.interleaved[(i << a.width_bits) + a.slot];
}
