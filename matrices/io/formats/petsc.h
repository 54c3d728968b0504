// A PETSc viewer writes one object after another. The first matrix is A, and the first vector b.
#pragma once

#include "matrices/io/formats/formats.h"

typedef struct {
    Content matrix, vector;
    int64_t unused;
} PetscObjects;

// Keeps or frees `object`, and leaves it zeroed.
void petsc_take_object(PetscObjects *objects, Content *object, bool is_vector);

// Frees the objects, after moving them into the content if the file was `intact`. Returns whether it did.
bool petsc_finish(const Reader *reader, PetscObjects *objects, bool intact, Content *content);
