#pragma once

#include "runtime/loop.h"
#include "solver/methods/state.h"

typedef struct {
    const State *state;
    Precision precision;
    int64_t stride;
    void *vectors;
    const void *newest;
    const int *closed;
} BasisAppend;

LOOP(append_to_basis, BasisAppend) {
    if (!*a.closed)
        store_real(a.vectors, a.precision, a.state->hessenberg.column * a.stride + i,
                   load_real(a.newest, a.precision, i));
}
