#include "matrices/io/input/arrays.h"

#include "runtime/memory.h"

#include <math.h>

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
    return exponent == 31 ? NAN : bits >> 15 ? -magnitude : magnitude;
}

// The usual widths take one load each.
static uint64_t bits_at(NumberType type, const char *at) {
    bool swapped = type.big_endian != HOST_IS_BIG_ENDIAN;
    uint64_t wide;
    uint32_t narrow;
    if (type.bytes == sizeof wide) {
        memcpy(&wide, at, sizeof wide);
        return swapped ? __builtin_bswap64(wide) : wide;
    }
    if (type.bytes == sizeof narrow) {
        memcpy(&narrow, at, sizeof narrow);
        return swapped ? __builtin_bswap32(narrow) : narrow;
    }
    return unsigned_at(at, type.bytes, type.big_endian);
}

static double decode(NumberType type, const char *at) {
    uint64_t bits = bits_at(type, at), sign = (uint64_t)1 << (8 * type.bytes - 1);
    if (type.kind == 'i')
        return (double)(int64_t)((bits ^ sign) - sign);
    if (type.kind == 'u')
        return (double)bits;
    if (type.bytes == 2)
        return half_value(bits);
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type.bytes == 4 ? narrow : wide;
}

double number_at(const NumberArray *array, int64_t k) {
    return decode(array->type, array->real + k * array->stride);
}

bool take_value(const Reader *reader, const NumberArray *array, int64_t k, Complex *value) {
    const double imaginary = array->imaginary ? decode(array->type, array->imaginary + k * array->stride) : 0;
    *value = complex_of(number_at(array, k), imaginary);
    if (!isfinite(real_part(*value)) || !isfinite(imaginary))
        return refuse(reader, 0,
                      "value %" PRId64 " is not a finite number; correct the program that wrote it",
                      array->before + k + 1);
    return imaginary == 0 || reader->allow_complex ||
           refuse(reader, 0, "value %" PRId64 " has an imaginary part, and " COMPLEX_REMEDY,
                  array->before + k + 1);
}

bool take_values(const Reader *reader, const NumberArray *array, double *values) {
    const bool is_complex = is_taken_complex(reader, array);
    for (int64_t k = 0; k < array->count; k++) {
        Complex value;
        if (!take_value(reader, array, k, &value))
            return false;
        set_value(values, is_complex, k, value);
    }
    return true;
}

bool take_wide_index(const Reader *reader, const NumberArray *array, int64_t k, int base, int64_t size,
                     int64_t *index) {
    double given = number_at(array, k);
    bool inside = given >= base && given < (double)(base + size);
    *index = inside ? (int64_t)given - base : 0;
    return (double)(*index + base) == given ||
           refuse(reader, 0,
                  "entry %" PRId64 " has the index %.17g, outside the range %d to %" PRId64
                  "; write the file again",
                  array->before + k + 1, given, base, base + size - 1);
}

bool take_index(const Reader *reader, const NumberArray *array, int64_t k, int base, int64_t size,
                int32_t *index) {
    int64_t wide;
    bool inside = take_wide_index(reader, array, k, base, size, &wide);
    *index = (int32_t)wide;
    return inside;
}

bool dense_from_array(const Reader *reader, const NumberArray *array, FileShape shape, bool by_columns,
                      Dense *dense) {
    const bool is_complex = is_taken_complex(reader, array);
    return check_declared_size(reader, 0, shape.rows, shape.columns, array->count) &&
           host_require(reader->error, (size_t)array->count * value_bytes(is_complex), "the file's values") &&
           dense_alloc(dense, by_columns ? shape.rows : shape.columns,
                       by_columns ? shape.columns : shape.rows, is_complex, reader->error) &&
           take_values(reader, array, dense->values) && (by_columns || dense_transpose(dense, reader->error));
}

bool reserve_entries(const Reader *reader, Triplets *entries, int64_t capacity) {
    return host_require(reader->error,
                        (size_t)capacity * (value_bytes(entries->is_complex) + 2 * sizeof(int32_t)),
                        "the file's entries") &&
           triplets_reserve(entries, capacity, reader->error);
}

static bool check_starts(const Reader *reader, const CompressedArrays *arrays, int64_t lines) {
    const char *line = arrays->by_columns ? "column" : "row";
    if (arrays->starts.count != lines + 1)
        return refuse(reader, 0, "there are %" PRId64 " %s starts for %" PRId64 " %ss; write the file again",
                      arrays->starts.count, line, lines, line);
    int64_t most = arrays->base + min64(arrays->indices.count, arrays->values.count);
    double previous = arrays->base;
    for (int64_t i = 0; i <= lines; i++) {
        double start = number_at(&arrays->starts, i);
        if (start != floor(start) || start < previous || start > (double)(i ? most : arrays->base))
            return refuse(reader, 0,
                          "%s start %" PRId64
                          " is %.17g, but the starts must rise from %d to at most %" PRId64
                          ", where the entries end; write the file again",
                          line, i + 1, start, arrays->base, most);
        previous = start;
    }
    return true;
}

bool expand_pattern(const Reader *reader, const CompressedArrays *arrays, FileShape shape,
                    Triplets *entries) {
    int64_t lines = arrays->by_columns ? shape.columns : shape.rows;
    int64_t across = arrays->by_columns ? shape.rows : shape.columns;
    entries->is_complex = is_taken_complex(reader, &arrays->values);
    if (!check_declared_size(reader, 0, shape.rows, shape.columns, 0) ||
        !check_starts(reader, arrays, lines) ||
        !reserve_entries(reader, entries, (int64_t)number_at(&arrays->starts, lines) - arrays->base))
        return false;
    int32_t *line = arrays->by_columns ? entries->column : entries->row;
    int32_t *index = arrays->by_columns ? entries->row : entries->column;
    for (int32_t i = 0; i < lines; i++) {
        int64_t end = (int64_t)number_at(&arrays->starts, i + 1) - arrays->base;
        for (; entries->count < end; entries->count++) {
            line[entries->count] = i;
            if (!take_index(reader, &arrays->indices, entries->count, arrays->base, across,
                            &index[entries->count]))
                return false;
        }
    }
    return true;
}

bool assemble_compressed(const Reader *reader, const CompressedArrays *arrays, FileShape shape, Csr *a) {
    Body body = {0};
    bool ok = expand_pattern(reader, arrays, shape, &body.entries);
    NumberArray values = arrays->values;
    values.count = body.entries.count;
    ok = ok && take_values(reader, &values, body.entries.value) && assemble_body(reader, &body, shape, a);
    body_free(&body);
    return ok;
}
