// What a parser on rank 0 asks of the other ranks, where reader->shared is set. The parser keeps the headers,
// the checks and the messages, and hands over only the bulk of the numbers.
#pragma once

#include "matrices/io/input/arrays.h"

// More columns than this are not worth sharing as vectors, and could overflow a count of values.
enum { MOST_SHARED_VECTORS = 1 << 20 };

// Where the ranks keep their rows of an object. A new one replaces the old.
typedef enum { SLOT_MAIN, SLOT_RHS, SLOT_UNUSED, SLOTS } ObjectSlot;

// Stands for an object that the ranks hold. Without rows, there is none.
typedef struct {
    int64_t rows, columns, nnz;
    bool dense;
    ObjectSlot slot;
    bool is_complex;
} SharedObject;

// Whether an object of that size goes to the ranks while it is read, and the limit on its size if it does.
bool is_read_shared(const Reader *reader, int64_t rows, int64_t columns, bool dense);
int64_t most_shared_rows(const Reader *reader);

// Whether every rank can read the source for itself. Otherwise it streams through rank 0.
bool ranks_can_open(const Reader *reader, const Source *source);

// As read_body(), but the `count` entries go to the ranks, and the body gets only what they had in common.
bool share_body(Text *text, const Layout *layout, FileShape shape, int64_t limit, Body *body, int64_t *count);

// As assemble_body(), on those entries and any that were added to the body since.
bool assemble_shared_body(const Reader *reader, Body *body, FileShape shape, SharedObject *object);

// Reads the PETSc object whose header the source has just given, and moves past it.
bool share_petsc_object(Source *source, const Reader *reader, NumberType integer, SharedObject *object);

bool is_shared_block_upper_triangular(const Reader *reader, SharedObject object);
