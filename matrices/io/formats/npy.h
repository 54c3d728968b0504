// NumPy's arrays, alone as .npy or together in an archive as .npz.
#pragma once

#include "matrices/io/formats/formats.h"
#include "matrices/io/input/arrays.h"

enum { NPY_MOST_AXES = 3 };

typedef struct {
    NumberType type; // its kind is 0 for anything but plain numbers
    bool complex;
    bool by_columns;
    int axes;                    // -1 where the shape is damaged or has too many
    int64_t size[NPY_MOST_AXES]; // 1 beyond the axes
} NpyHeader;

bool read_npy_header(Source *source, const Reader *reader, NpyHeader *header);

// Refuses all but plain numbers on up to `most_axes` axes.
bool check_npy_header(const Reader *reader, const NpyHeader *header, int most_axes);

// As many of its numbers as the bytes hold.
NumberArray npy_numbers(const NpyHeader *header, Span bytes);

// An archive's .npy members, held until all are known.
typedef struct NpzMember {
    struct NpzMember *next;
    Excerpt name; // without its folder and suffix
    HeldBytes bytes;
} NpzMember;

bool npz_hold(NpzMember **members, Source *source, Span name);
void npz_free(NpzMember *members);

// Where the content has its matrix already, this only looks for b.
bool read_npz(const Reader *reader, NpzMember *members, Content *content);
