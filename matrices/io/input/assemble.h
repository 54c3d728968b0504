// From the entries of a file to CSR.
#pragma once

#include "matrices/io/input/body.h"

typedef struct {
    int64_t rows, columns;
    Mirror mirror;
    int64_t line; // that declares it; 0 if none does
} Shape;

// Uses up the body's entries, which lie inside the shape. A mirrored body must have its sightings above and
// below the diagonal; where it stores an entry and its image, they must agree and count once.
bool assemble_body(const Reading *reading, Body *body, Shape shape, Csr *a);
