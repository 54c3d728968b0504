// A caller's operator and preconditioner: their checks, and what they imply for the other options.
#pragma once

#include "runtime/callback.h"
#include "solver/cgsolve.h"

// A member with no `apply` is absent.
typedef struct {
    cgsolve_callback a, m;
} GivenCallbacks;

// Copies `a`, which may be NULL, and the options' preconditioner, and settles the choices that they leave no
// room for. Only the copies may be used afterwards.
bool read_callbacks(const cgsolve_callback *a, cgsolve_options *options, GivenCallbacks *given, Error *error);

// `role` is "operator" or "preconditioner".
Callback open_callback(Device *device, const cgsolve_callback *given, const char *role, int64_t rows,
                       Precision precision);
