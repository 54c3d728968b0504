// Permuted and transposed copies of a square matrix on the host.
#pragma once

#include "precond/ilu/watch.h"

// Row k of the rearranged matrix is row source[k] of the original, times scale[source[k]]. Likewise columns.
typedef struct {
    int32_t *source;
    double *scale;
} Arrangement;

// Uninitialised.
bool arrangement_alloc(Arrangement *arrangement, int32_t n, Error *error);
void arrangement_free(Arrangement *arrangement);

// Each allocates its result, which is the caller's to free whatever the outcome. The rows of a rearranged
// matrix are not sorted, and hold no stored zeros; those of a transpose are always sorted.
bool rearranged_copy(const Csr *a, const Arrangement *rows, const Arrangement *columns, Csr *b, Watch *watch);
bool transposed_copy(const Csr *a, Csr *t, Watch *watch);

// items[k] becomes the old items[order[k]].
bool reorder_indices(int32_t *items, const int32_t *order, int32_t count, Error *error);
