// A read that ranks share. Rank 0 runs the usual parser, which gives orders. All ranks then carry them out
// together, under the rules of runtime/ranks/ranks.h.
#pragma once

#include "matrices/io/ranks/deal.h"
#include "matrices/io/ranks/requests.h"

typedef enum {
    ORDER_POLL, // rank 0 is busy alone, and the others may want to give up
    ORDER_OPEN,
    ORDER_BEGIN, // of `object`, which the orders after it fill
    ORDER_PARSE,
    ORDER_DEAL,
    ORDER_ASSEMBLE,
    ORDER_READ_PETSC,
    ORDER_TEST_TRIANGLE,
    ORDER_SCATTER,
    ORDER_FINISH
} OrderKind;

// Tells one file from another of the same name.
typedef struct {
    int64_t inode, size, modified;
} FileIdentity;

// Each kind uses a few of the members.
typedef struct {
    OrderKind kind;
    SharedObject object, rhs;
    FileIdentity file;
    FileShape shape;
    Layout layout;
    NumberType integer;
    int64_t position, line; // where the numbers begin in the file
    int64_t entries;        // to parse, or dealt so far
    bool both_triangles;
} ReadOrder;

typedef struct {
    CsrPart sparse;
    Dense dense;
} OwnRows;

struct SharedRead {
    Ranks *ranks;
    Reader reader;
    Reader callers;        // with the progress function that `reader` wraps
    const int64_t *wanted; // the offsets of the ranks' rows of the vectors; NULL when a matrix is wanted
    bool together;         // in an order
    double polled_at;

    FileSource file; // of this rank, for its own parts
    enum { FILE_UNTRIED, FILE_ON_ALL_RANKS, FILE_STREAMED } access;
    int64_t file_bytes, part_start; // for the progress

    // The object that is being read.
    SharedObject object;
    Layout layout;
    Deal deal;
    int64_t dealt, next_line; // on rank 0: the entries so far, and the line after the last

    OwnRows slots[SLOTS];
};

// On rank 0, which then takes its own part in the order, and ends it with end_order().
bool give_order(SharedRead *read, ReadOrder *order);
bool end_order(SharedRead *read);

// On rank 0: has all ranks share out the rows of a new object.
bool begin_object(SharedRead *read, SharedObject object, const Layout *layout);

// Turns a slot's rows into that form, unless they have it.
bool hold_as_sparse(SharedRead *read, SharedObject object);
bool hold_as_dense(SharedRead *read, SharedObject object);

// What every rank does for an order. Only rank 0 has a text or a body, and the others pass NULL.

void open_own_file(SharedRead *read, const ReadOrder *order);
void start_object(SharedRead *read, const ReadOrder *order);
void parse_own_part(SharedRead *read, const ReadOrder *order, Text *text, Body *body);
void deal_body(SharedRead *read, Body *body, int64_t entries_before);
void assemble_own_rows(SharedRead *read, const ReadOrder *order);
int64_t read_own_petsc_rows(SharedRead *read, const ReadOrder *order); // returns where the object ends
bool test_triangle(SharedRead *read, const ReadOrder *order);
