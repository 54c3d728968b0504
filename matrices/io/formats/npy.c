// NumPy's .npy: a magic string, a Python dictionary that gives the type and shape, and the raw values.
#include "matrices/io/formats/formats.h"

#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

#include <math.h>

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 14, BATCH = 2048 };

typedef struct {
    char kind; // f, i, u, b or c
    int bytes; // of a number, or of each part of a complex one
    bool big_endian, by_columns;
    int64_t rows, columns;
} NpyHeader;

bool is_npy(Span start) {
    return span_starts_with(start, "\x93numpy");
}

static bool read_all(Source *source, const Reader *reader, void *to, int64_t bytes) {
    int64_t got = source_read(source, to, bytes);
    return got == bytes || (got >= 0 && refuse(reader, 0, "the .npy file ends too early: " TRUNCATED_REMEDY));
}

// What follows the key and its colon; empty if there is no such key.
static Span value_of(Span header, const char *key) {
    while (header.start < header.end && !span_starts_with(header, key))
        header.start++;
    while (header.start < header.end && *header.start++ != ':') {
    }
    return span_trim(header);
}

static bool parse_type(Span type, NpyHeader *array) {
    if (span_length(type) < 6 || !is_one_of(type.start[0], "'\"") || !is_one_of(type.start[1], "<>|="))
        return false;
    array->big_endian = type.start[1] == '>';
    array->kind = type.start[2];
    int64_t bytes;
    if (!parse_whole((Span){type.start + 3, type.start + 4 + is_digit(type.start[4])}, &bytes))
        return false;
    array->bytes = (int)(array->kind == 'c' ? bytes / 2 : bytes);
    bool wide = array->bytes == 4 || array->bytes == 8;
    if (is_one_of(array->kind, "fc"))
        return wide || array->bytes == 2;
    return is_one_of(array->kind, "iub") && (wide || array->bytes == 1 || array->bytes == 2);
}

static bool parse_shape(Span shape, NpyHeader *array) {
    const char *close =
        span_starts_with(shape, "(") ? memchr(shape.start, ')', (size_t)span_length(shape)) : NULL;
    if (!close)
        return false;
    Span axes[2];
    int64_t sizes[2] = {1, 1};
    int64_t count = take_fields((Fields){line_content((Span){shape.start + 1, close}), ','}, axes, 2);
    for (int k = 0; k < count; k++) {
        if (k == 2)
            return false;
        axes[k].end -= span_ends_with(axes[k], "l"); // Python 2's long integers
        if (!parse_whole(axes[k], &sizes[k]))
            return false;
    }
    array->rows = sizes[0];
    array->columns = sizes[1];
    return true;
}

static bool read_header(Source *source, const Reader *reader, NpyHeader *array) {
    unsigned char lead[MAGIC_BYTES + 2], length_bytes[4];
    char text[MAX_HEADER_BYTES];
    if (!read_all(source, reader, lead, sizeof lead))
        return false;
    int width = lead[MAGIC_BYTES] == 1 ? 2 : 4;
    if (!read_all(source, reader, length_bytes, width))
        return false;
    int64_t length = (int64_t)unsigned_at(length_bytes, width, false);
    if (length > MAX_HEADER_BYTES)
        return refuse(reader, 0, "the .npy header exceeds the limit of %d bytes; save a plain array",
                      MAX_HEADER_BYTES);
    if (!read_all(source, reader, text, length))
        return false;
    Span header = {text, text + length}, order = value_of(header, "fortran_order");
    if (!parse_type(value_of(header, "descr"), array))
        return refuse(reader, 0,
                      "the .npy array doesn't hold plain numbers; save it with astype(float), and a sparse "
                      "matrix with scipy.io.mmwrite");
    array->by_columns = span_starts_with(order, "true");
    if (!parse_shape(value_of(header, "shape"), array) ||
        !(array->by_columns || span_starts_with(order, "false")))
        return refuse(reader, 0,
                      "the .npy header gives no shape of one or two dimensions; reshape the array");
    return check_declared_size(reader, 0, array->rows, array->columns, 0);
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
    return exponent == 31 ? NAN : bits >> 15 ? -magnitude : magnitude;
}

static double decode(const NpyHeader *array, const unsigned char *at) {
    uint64_t bits = unsigned_at(at, array->bytes, array->big_endian),
             sign = (uint64_t)1 << (8 * array->bytes - 1);
    if (array->kind == 'i')
        return (double)(int64_t)((bits ^ sign) - sign);
    if (array->kind == 'u' || array->kind == 'b')
        return (double)bits;
    if (array->bytes == 2)
        return half_value(bits);
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return array->bytes == 4 ? narrow : wide;
}

static bool read_values(Source *source, const Reader *reader, const NpyHeader *array, Triplets *into) {
    unsigned char raw[BATCH * 16];
    int64_t total = array->rows * array->columns,
            stride = (int64_t)array->bytes * (array->kind == 'c' ? 2 : 1);
    while (into->count < total) {
        int64_t count = min64(BATCH, total - into->count);
        if (!read_all(source, reader, raw, count * stride) ||
            (into->count + count > into->capacity &&
             !triplets_reserve_values(into, min64(2 * into->capacity + BATCH, total), reader->error)))
            return false;
        for (const unsigned char *at = raw; at < raw + count * stride; at += stride) {
            double value = into->value[into->count++] = decode(array, at);
            if (!isfinite(value))
                return refuse(reader, 0,
                              "value %" PRId64 " is not a finite number; correct the program that wrote it",
                              into->count);
            if (array->kind == 'c' && decode(array, at + array->bytes) != 0)
                return refuse(reader, 0, "value %" PRId64 " has an imaginary part, and " COMPLEX_REMEDY,
                              into->count);
        }
    }
    int64_t extra = source_skip(source, 1);
    return extra == 0 ||
           (extra > 0 && refuse(reader, 0, "more data follows the .npy array; save one array a file"));
}

bool read_npy(Source *source, const Reader *reader, Content *content) {
    NpyHeader array = {0};
    Triplets values = {0};
    bool ok = read_header(source, reader, &array) && read_values(source, reader, &array, &values);
    content->dense = array.by_columns ? (Dense){array.rows, array.columns, values.value}
                                      : (Dense){array.columns, array.rows, values.value};
    describe(content, "NumPy array");
    return ok && (array.by_columns || dense_transpose(&content->dense, reader->error));
}
