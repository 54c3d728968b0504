#pragma once

#include "runtime/portable.h"

// A hash whose every bit depends on all of the key's.
PORTABLE uint32_t scramble_bits(uint32_t key) {
    key = (key ^ key >> 16) * 0x7feb352dU;
    key = (key ^ key >> 15) * 0x846ca68bU;
    return key ^ key >> 16;
}
