// What a cgsolve_context holds.
#pragma once

#include "runtime/device.h"
#include "solver/cgsolve.h"

struct cgsolve_context {
    Device *gpu; // NULL where the options took the CPU
    cgsolve_options options;
};
