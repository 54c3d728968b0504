// Packed triangles move two thirds of the bytes or less, and each row is a whole number of groups.
#pragma once

#include "matrices/search.h"
#include "precond/ilu/arithmetic/arithmetic.h"
#include "precond/ilu/arithmetic/value.h"
#include "runtime/memory.h"

enum { GROUP = 4 };

// A row is a head, which gives its number of groups and the inverse of its diagonal entry, and then its
// groups. Zeros in column n fill the first one.
typedef struct {
    int32_t index;
    SingleValue value;
} PackedEntry;

static int32_t groups_in_row(const Csr *t, int32_t i) {
    return (int32_t)divide_up(length_of_row(t, i) - 1, GROUP);
}

// Goes from `at` to the diagonal entry by `step`, so that the row meets last the x that was found last.
static PackedEntry *pack_row(const Csr *t, int32_t i, int64_t at, int64_t step, PackedEntry *out) {
    const int64_t length = length_of_row(t, i) - 1, diagonal = at + step * length;
    const int32_t groups = groups_in_row(t, i);
    *out++ = (PackedEntry){groups, (SingleValue)inverse_of(values_of(t)[diagonal])};
    for (int64_t k = length; k < (int64_t)groups * GROUP; k++)
        *out++ = (PackedEntry){t->rows, 0};
    for (; at != diagonal; at += step)
        *out++ = (PackedEntry){t->column[at], (SingleValue)values_of(t)[at]};
    return out;
}

static bool pack_triangles(const Triangles *t, PackedTriangles *packed, Watch *watch) {
    watch_begin(watch, "packing the factors", 2);
    const Csr *lower = &t->lower, *upper = &t->upper;
    int64_t count = 0;
    for (int32_t i = 0; i < lower->rows; i++)
        count += 2 + GROUP * ((int64_t)groups_in_row(lower, i) + groups_in_row(upper, i));
    PackedEntry *out = host_alloc(watch->error, count, sizeof *out);
    *packed = (PackedTriangles){lower->rows, (size_t)count * sizeof *out, out};
    for (int32_t i = 0; watch_matrix(watch, lower, i); i++)
        out = pack_row(lower, i, lower->row_start[i], 1, out);
    for (int32_t i = packed->n - 1; watch_matrix(watch, lower, packed->n - 1 - i); i--)
        out = pack_row(upper, i, upper->row_start[i + 1] - 1, -1, out);
    return watch_ok(watch);
}

PORTABLE const PackedEntry *substitute_packed_row(const PackedEntry *head, int32_t i, Value *x) {
    const PackedEntry *entry = head + 1;
    Value rest[GROUP] = {x[i], 0, 0, 0}; // these chains of additions overlap
    for (int32_t group = 0; group < head->index; group++, entry += GROUP)
#pragma GCC unroll 4
        for (int k = 0; k < GROUP; k++)
            rest[k] -= product_of((Value)entry[k].value, x[entry[k].index]);
    x[i] = product_of((rest[0] + rest[1]) + (rest[2] + rest[3]), (Value)head->value);
    return entry;
}

static void substitute_packed(const PackedTriangles *packed, void *x) {
    const PackedEntry *next = packed->stream;
    for (int32_t i = 0; i < packed->n; i++)
        next = substitute_packed_row(next, i, x);
    for (int32_t i = packed->n - 1; i >= 0; i--)
        next = substitute_packed_row(next, i, x);
}
