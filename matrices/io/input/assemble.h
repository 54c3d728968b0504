// From the entries of a file to CSR.
#pragma once

#include "matrices/io/input/body.h"
#include "matrices/part.h"

#include <float.h>
#include <math.h>

typedef struct {
    int64_t rows, columns;
    Mirror mirror;
    int64_t line; // that declares it; 0 if none does
} FileShape;

// Uses up the body's entries, which lie inside the shape. A mirrored body must have noted its entries above
// and below the diagonal; where it stores an entry and its image, they must agree and count once.
bool assemble_body(const Reader *reader, Body *body, FileShape shape, Csr *a);

// Its rules, which ranks apply to their own rows.

static inline bool has_both_triangles(const Body *body, FileShape shape) {
    return shape.mirror != MIRROR_NONE && body->first_line[SEEN_ABOVE] && body->first_line[SEEN_BELOW];
}

static inline bool matches_image(Complex upper, Complex image) {
    return magnitude_of(upper - image) <= 4 * DBL_EPSILON * fmin(magnitude_of(image), DBL_MAX);
}

bool check_density(const Reader *reader, FileShape shape, int64_t entries);
bool refuse_unequal_pair(const Reader *reader, int64_t line, Mirror mirror, WidePosition at, Complex upper,
                         Complex lower);
void warn_of_pairs(const Reader *reader, int64_t pairs);

// Each entry was finite, but duplicates may add up to infinity.
bool check_sums(const Reader *reader, const CsrPart *part);
