// Turns a caller's arrays into checked, canonical CSR on the device.
#pragma once

#include "matrices/halo.h"
#include "solver/cgsolve.h"

// Remembers how the caller's values map to CSR order, so that they can be replaced.
typedef struct Import Import;

// Fails, before anything is uploaded, unless the device has room to solve with `input`.
void require_room_for_system(Device *device, const cgsolve_sparse *input);

static inline bool is_complex_type(cgsolve_value_type type) {
    return type == CGSOLVE_COMPLEX128 || type == CGSOLVE_COMPLEX64;
}

// Checks `input`, sorts rows and sums duplicates where needed, and fills `a` as csr_device_alloc_like() does.
// Returns NULL on failure, with the fault named in the device's error.
Import *import_create(Device *device, const cgsolve_sparse *input, Csr *a);

// The same, but with `complex_vectors`, real values become complex ones.
Import *import_for_vectors(Device *device, const cgsolve_sparse *input, bool complex_vectors, Csr *a);

// As import_create(), but the values of `input` are not read, and those of `a` are left unset.
Import *import_pattern(Device *device, const cgsolve_sparse *input, Csr *a);
void import_destroy(Import *import);

// On a device with ranks, `input` is one rank's rows and the import is collective. The columns of `a` are
// then numbered by this halo, which becomes the caller's. Otherwise it is NULL.
Halo *import_take_halo(Import *import);

// Gives new values, laid out as the first ones were, on the device as `a` held those. Where they are
// so already it returns `values` itself, at no cost. It checks the pointer, but not that they are finite.
const double *import_values(Import *import, const void *values, cgsolve_memory memory);

// The caller's values of one matrix.
typedef struct {
    int64_t count;
    size_t item_bytes;
} GivenValues;
GivenValues import_given_values(const Import *import);

// As import_values(), for several systems one after the other, without ranks. It checks nothing.
const double *import_batch_values(Import *import, const void *values, int64_t systems, cgsolve_memory memory);

// Frees what import_values() or import_batch_values() allocated.
void import_release_values(Import *import);

// Records an error that names the first of `values` (as import_values() takes them) that isn't finite.
void import_refuse_values(Import *import, const void *values, cgsolve_memory memory);
