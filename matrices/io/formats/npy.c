// NumPy's .npy: a magic string, a Python dictionary that gives the type and shape, and the raw values.
#include "matrices/io/formats/npy.h"

#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 14, BATCH = 2048 };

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

static void parse_type(Span type, NpyHeader *header) {
    int64_t bytes;
    if (span_length(type) < 6 || !is_one_of(type.start[0], "'\"") || !is_one_of(type.start[1], "<>|=") ||
        !parse_whole((Span){type.start + 3, type.start + 4 + is_digit(type.start[4])}, &bytes))
        return;
    char kind = type.start[2];
    header->complex = kind == 'c';
    bytes /= header->complex ? 2 : 1;
    bool floating = is_one_of(kind, "fc");
    if ((floating || is_one_of(kind, "iub")) &&
        (bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && !floating)))
        header->type = (NumberType){floating      ? 'f'
                                    : kind == 'i' ? 'i'
                                                  : 'u',
                                    (int)bytes, type.start[1] == '>'};
}

static void parse_shape(Span shape, NpyHeader *header) {
    const char *close =
        span_starts_with(shape, "(") ? memchr(shape.start, ')', (size_t)span_length(shape)) : NULL;
    if (!close)
        return;
    Span axes[NPY_MOST_AXES];
    int64_t count =
        take_fields((Fields){line_content((Span){shape.start + 1, close}), ','}, axes, NPY_MOST_AXES);
    for (int k = 0; k < count; k++) {
        if (k == NPY_MOST_AXES)
            return;
        axes[k].end -= span_ends_with(axes[k], "l"); // Python 2's long integers
        if (!parse_whole(axes[k], &header->size[k]) || header->size[k] < 0)
            return;
    }
    header->axes = (int)count;
}

bool read_npy_header(Source *source, const Reader *reader, NpyHeader *header) {
    char lead[MAGIC_BYTES + 2], length_bytes[4], text[MAX_HEADER_BYTES];
    *header = (NpyHeader){.axes = -1, .size = {1, 1, 1}};
    if (!read_all(source, reader, lead, sizeof lead))
        return false;
    if (!is_npy((Span){lead, lead + sizeof lead}))
        return refuse(reader, 0, "this is no .npy array; save it with numpy.save");
    int width = lead[MAGIC_BYTES] == 1 ? 2 : 4;
    if (!read_all(source, reader, length_bytes, width))
        return false;
    int64_t length = (int64_t)unsigned_at(length_bytes, width, false);
    if (length > MAX_HEADER_BYTES)
        return refuse(reader, 0, "the .npy header exceeds the limit of %d bytes; save a plain array",
                      MAX_HEADER_BYTES);
    if (!read_all(source, reader, text, length))
        return false;
    Span dictionary = {text, text + length}, order = value_of(dictionary, "fortran_order");
    parse_type(value_of(dictionary, "descr"), header);
    header->by_columns = span_starts_with(order, "true");
    if (header->by_columns || span_starts_with(order, "false"))
        parse_shape(value_of(dictionary, "shape"), header);
    return true;
}

bool check_npy_header(const Reader *reader, const NpyHeader *header, int most_axes) {
    if (!header->type.kind)
        return refuse(reader, 0,
                      "the .npy array doesn't hold plain numbers; save it with astype(float) or "
                      "astype(complex), and a sparse matrix with scipy.sparse.save_npz");
    return (header->axes >= 0 && header->axes <= most_axes) ||
           refuse(reader, 0, "the .npy header gives no shape of %s; reshape the array",
                  most_axes == 1   ? "one dimension"
                  : most_axes == 2 ? "one or two dimensions"
                                   : "up to three dimensions");
}

static int64_t stride_of(const NpyHeader *header) {
    return (int64_t)header->type.bytes * (header->complex ? 2 : 1);
}

NumberArray npy_numbers(const NpyHeader *header, Span bytes) {
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a checked header has a width
    int64_t count = span_length(bytes) / stride_of(header);
    return packed_values(header->type, bytes.start, count, header->complex);
}

static bool read_values(Source *source, const Reader *reader, const NpyHeader *header, Triplets *into) {
    char raw[BATCH * 16];
    int64_t total = header->size[0] * header->size[1];
    into->is_complex = header->complex && reader->allow_complex;
    while (into->count < total) {
        int64_t count = min64(BATCH, total - into->count), bytes = count * stride_of(header);
        if (!read_all(source, reader, raw, bytes) ||
            (into->count + count > into->capacity &&
             !triplets_reserve_values(into, min64(2 * into->capacity + BATCH, total), reader->error)))
            return false;
        NumberArray batch = npy_numbers(header, (Span){raw, raw + bytes});
        batch.before = into->count;
        if (!take_values(reader, &batch, into->value + into->count * value_parts(into->is_complex)))
            return false;
        into->count += count;
    }
    int64_t extra = source_skip(source, 1);
    return extra == 0 ||
           (extra > 0 && refuse(reader, 0, "more data follows the .npy array; save one array a file"));
}

bool read_npy(Source *source, const Reader *reader, Content *content) {
    NpyHeader header;
    Triplets values = {0};
    bool ok = read_npy_header(source, reader, &header) && check_npy_header(reader, &header, 2) &&
              check_declared_size(reader, 0, header.size[0], header.size[1], 0) &&
              read_values(source, reader, &header, &values);
    content->dense = header.by_columns
                         ? (Dense){header.size[0], header.size[1], values.value, values.is_complex}
                         : (Dense){header.size[1], header.size[0], values.value, values.is_complex};
    describe(content, "NumPy array");
    return ok && (header.by_columns || dense_transpose(&content->dense, reader->error));
}
