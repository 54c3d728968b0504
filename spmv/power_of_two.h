// A power of two in two halves, since the whole may be outside double's range.
#pragma once

#include <math.h>

#include "runtime/portable.h"

typedef struct {
    double first, second;
} PowerOfTwo;

PORTABLE PowerOfTwo power_of_two(int exponent) {
    const PowerOfTwo power = {ldexp(1.0, exponent / 2), ldexp(1.0, exponent - exponent / 2)};
    return power;
}

PORTABLE double times_power(double value, PowerOfTwo power) {
    return value * power.first * power.second;
}
