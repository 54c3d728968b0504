// Arrays of binary numbers as files hold them, and the matrices that they make up.
#pragma once

#include "matrices/dense.h"
#include "matrices/io/input/assemble.h"

typedef struct {
    int kind;  // 'f', 'i' or 'u'
    int bytes; // 1, 2, 4 or 8
    bool big_endian;
} NumberType;

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define HOST_DOUBLE ((NumberType){'f', sizeof(double), HOST_IS_BIG_ENDIAN})

typedef struct {
    NumberType type;
    int64_t count;
    const char *real, *imaginary; // the second is NULL unless they are complex
    int64_t stride;               // in bytes
    int64_t before;               // how many came before these, for messages
} NumberArray;

static inline NumberArray packed_array(NumberType type, const void *numbers, int64_t count) {
    return (NumberArray){type, count, numbers, .stride = type.bytes};
}

// The real part, whatever it is.
double number_at(const NumberArray *array, int64_t k);

// Whether its values are taken as pairs.
static inline bool is_taken_complex(const Reader *reader, const NumberArray *array) {
    return array->imaginary && reader->allow_complex;
}

// `count` values of a real part and an imaginary part each, or else of one number.
static inline NumberArray packed_values(NumberType type, const void *numbers, int64_t count,
                                        bool is_complex) {
    return (NumberArray){type, count, numbers,
                         is_complex && count ? (const char *)numbers + type.bytes : NULL,
                         .stride = type.bytes * value_parts(is_complex)};
}

// Each refuses a value that is not finite, or is complex where that isn't allowed. The second takes them all.
bool take_value(const Reader *reader, const NumberArray *array, int64_t k, Complex *value);
bool take_values(const Reader *reader, const NumberArray *array, double *values);

// Refuses all but a whole number from `base` to base + size - 1, and counts it from 0.
bool take_index(const Reader *reader, const NumberArray *array, int64_t k, int base, int64_t size,
                int32_t *index);
bool take_wide_index(const Reader *reader, const NumberArray *array, int64_t k, int base, int64_t size,
                     int64_t *index);

// The array must hold rows * columns values.
bool dense_from_array(const Reader *reader, const NumberArray *array, FileShape shape, bool by_columns,
                      Dense *dense);

// Compressed rows or columns, in which nothing is trusted. Indices and values may have spare room.
typedef struct {
    NumberArray starts, indices, values;
    int base; // of the starts and the indices
    bool by_columns;
} CompressedArrays;

// Fills in the rows and columns of zeroed `entries`, and leaves the values aside. Free them in any case.
bool expand_pattern(const Reader *reader, const CompressedArrays *arrays, FileShape shape, Triplets *entries);

bool assemble_compressed(const Reader *reader, const CompressedArrays *arrays, FileShape shape, Csr *a);

// triplets_reserve(), once it is known that the memory is there.
bool reserve_entries(const Reader *reader, Triplets *entries, int64_t capacity);
