// From the entries of a file to CSR.
#pragma once

#include "matrices/io/input/body.h"

typedef struct {
    int64_t rows, columns;
    Mirror mirror;
    int64_t line; // that declares it; 0 if none does
} FileShape;

// Uses up the body's entries, which lie inside the shape. A mirrored body must have noted its entries above
// and below the diagonal; where it stores an entry and its image, they must agree and count once.
bool assemble_body(const Reader *reader, Body *body, FileShape shape, Csr *a);
