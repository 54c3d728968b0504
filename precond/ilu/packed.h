// Triangles with their values rounded to single, in one stream that the host's substitution reads from start
// to end. That moves two thirds of the bytes, and each row is a whole number of groups.
#pragma once

#include "precond/ilu/elimination.h"

// A row is a head, which gives its number of groups and the inverse of its diagonal entry, and then its
// groups. Zeros in column n fill the first one.
typedef struct {
    int32_t index;
    float value;
} PackedEntry;

typedef struct {
    int32_t n;
    int64_t count;
    PackedEntry *stream;
} PackedTriangles;

// The stream is the caller's to free, whatever the outcome.
bool pack_triangles(const Triangles *t, PackedTriangles *packed, Watch *watch);

// x = upper^-1 lower^-1 x, in double. x[n] must be 0.
void substitute_packed(const PackedTriangles *packed, double *x);
