// The part of matio 1.5's interface that is used, so that building needs no header of it. A test holds this
// against matio's own.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MATIO_READ_ONLY = 0 };
enum { MATIO_STRUCT = 2, MATIO_SPARSE = 5, MATIO_LAST_NUMERIC = 15 }; // classes
enum {
    MATIO_INT8 = 1,
    MATIO_UINT8 = 2,
    MATIO_INT16 = 3,
    MATIO_UINT16 = 4,
    MATIO_INT32 = 5,
    MATIO_UINT32 = 6,
    MATIO_SINGLE = 7,
    MATIO_DOUBLE = 9,
    MATIO_INT64 = 12,
    MATIO_UINT64 = 13,
};

// The first members of matvar_t.
typedef struct {
    size_t nbytes;
    int rank, data_type, data_size, class_type, isComplex, isGlobal, isLogical;
    size_t *dims;
    char *name;
    void *data;
} MatioVariable;

// mat_sparse_t: compressed columns.
typedef struct {
    uint32_t nzmax;
    uint32_t *ir;
    uint32_t nir;
    uint32_t *jc;
    uint32_t njc, ndata;
    void *data;
} MatioSparse;

// mat_complex_split_t: what `data` points to where the values are complex.
typedef struct {
    void *Re, *Im;
} MatioComplex;
