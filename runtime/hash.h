// Numbers that look random but follow from an index, so that any thread can compute any of them.
#pragma once

#include "runtime/portable.h"

// A hash whose every bit depends on all of the key's.
PORTABLE uint32_t scramble_bits(uint32_t key) {
    key = (key ^ key >> 16) * 0x7feb352dU;
    key = (key ^ key >> 15) * 0x846ca68bU;
    return key ^ key >> 16;
}

// Steps of the golden ratio, in units of 2^-64. They don't fall in with a grid's period.
PORTABLE uint64_t golden_steps(uint64_t steps) {
    return steps * 0x9e3779b97f4a7c15U;
}

// One of `count` places, for each sample from 0 on. Any number of samples lie evenly.
PORTABLE int32_t sampled_place(uint64_t sample, int32_t count) {
    return (int32_t)((golden_steps(sample + 1) >> 32) * (uint32_t)count >> 32);
}

// Number `index` of the SplitMix64 sequence.
PORTABLE uint64_t random_bits(uint64_t seed, uint64_t index) {
    uint64_t z = seed + golden_steps(index + 1);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}
