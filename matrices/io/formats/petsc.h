// A PETSc viewer writes one object after another. The first matrix is A, and the first vector b.
#pragma once

#include "matrices/io/formats/formats.h"
#include "runtime/ranks/ranks.h"

typedef struct {
    Content matrix, vector;
    int64_t unused;
} PetscObjects;

// What the next object is for.
ObjectSlot petsc_slot_of(const PetscObjects *objects, SharedObject size, bool is_vector);

// Keeps or frees `object`, and leaves it zeroed.
void petsc_take_object(PetscObjects *objects, Content *object, bool is_vector);

// Frees the objects, after moving them into the content if the file was `intact`. Returns whether it did.
bool petsc_finish(const Reader *reader, PetscObjects *objects, bool intact, Content *content);

// The binary format's rules, which ranks apply to their own rows.

bool refuse_short_petsc(const Reader *reader);

// Whether an object's values are complex. `next` are the bytes that would follow it if they were real.
bool petsc_values_go_on(const Reader *reader, NumberType integer, Span next);

// Adds row k's length to its start. A length that can't be right leaves every later start beyond the limit.
int64_t petsc_next_start(int64_t start, const NumberArray *lengths, int64_t k);

// `sum` is that of the rows' lengths.
bool check_petsc_entries(const Reader *reader, int64_t sum, int64_t declared);

// Whether every row begins in its diagonal block, for blocks of the size that the first one has, and some go
// on. Collective, where there are ranks.
bool is_block_upper_triangular(const CsrPart *a, Ranks *ranks, Error *error);
