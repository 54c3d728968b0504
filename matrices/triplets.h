// Entries in any order, and their assembly into CSR.
#pragma once

#include "matrices/csr.h"
#include "matrices/values.h"

typedef struct {
    int64_t row, column;
} WidePosition;

// Indices count from 0. An array of plain values leaves `row` and `column` NULL.
typedef struct {
    int64_t count, capacity;
    int32_t *row, *column;
    double *value;
    WidePosition *wide; // in place of `row` and `column`, on the way to the ranks that will hold the entries
    bool is_complex;    // set before any room is reserved
} Triplets;

static inline Complex triplet_value(const Triplets *entries, int64_t k) {
    return get_value(entries->value, entries->is_complex, k);
}

static inline void set_triplet_value(const Triplets *entries, int64_t k, Complex value) {
    set_value(entries->value, entries->is_complex, k, value);
}

// Makes room for `capacity` entries, keeping those held. The first fills in `value` alone.
bool triplets_reserve_values(Triplets *entries, int64_t capacity, Error *error);
bool triplets_reserve(Triplets *entries, int64_t capacity, Error *error);
bool triplets_reserve_wide(Triplets *entries, int64_t capacity, Error *error);
void triplets_free(Triplets *entries);

// Makes real entries complex, with the same room.
bool triplets_widen(Triplets *entries, Error *error);

// What takes an entry off the diagonal to its mirror image, which is not stored.
typedef enum { MIRROR_SKEW = -1, MIRROR_NONE, MIRROR_SYMMETRIC, MIRROR_HERMITIAN } Mirror;

static inline Complex mirror_image(Mirror mirror, Complex value) {
    return mirror == MIRROR_SKEW ? -value : mirror == MIRROR_HERMITIAN ? conjugate(value) : value;
}

// Builds `a` and frees the triplets, also on failure. Duplicates are summed in the order given, so the
// result is the same for any thread count.
bool triplets_to_csr(Triplets *entries, int32_t rows, int32_t columns, Mirror mirror, int threads, Csr *a,
                     Error *error);

// The same without mirroring, and leaving the triplets as they are.
bool triplets_copy_to_csr(Triplets entries, int32_t rows, int32_t columns, int threads, Csr *a, Error *error);
