#include "matrices/io/input/source.h"

enum { BYTE_ORDER_MARK = 0xfeff, MINUS_SIGN = 0x2212, SAMPLE_UNITS = 4 };

static bool starts_as_ascii(Span start, Encoding encoding) {
    for (int k = 0; k < SAMPLE_UNITS; k++, start.start += encoding.width) {
        uint64_t unit = span_length(start) >= encoding.width
                            ? unsigned_at(start.start, encoding.width, encoding.big_endian)
                            : 0;
        if (unit < '\t' || unit > '~')
            return false;
    }
    return true;
}

Encoding detect_encoding(Span start) {
    static const Encoding WIDE[] = {{4, false, 0}, {4, true, 0}, {2, false, 0}, {2, true, 0}};
    for (size_t k = 0; k < sizeof WIDE / sizeof *WIDE; k++) {
        Encoding encoding = WIDE[k];
        if (span_length(start) >= encoding.width &&
            unsigned_at(start.start, encoding.width, encoding.big_endian) == BYTE_ORDER_MARK)
            encoding.mark_bytes = encoding.width;
        if (encoding.mark_bytes || starts_as_ascii(start, encoding))
            return encoding;
    }
    // A program that takes the mark for text adds a second one when it saves the file.
    int marks = 0;
    for (; marks < 2 && span_starts_with(start, "\xef\xbb\xbf"); marks++)
        start.start += 3;
    return (Encoding){1, false, 3 * marks};
}

static int64_t produce_from_wide(Source *source, char *to, int64_t room) {
    Encoding encoding = ((WideSource *)source)->encoding;
    unsigned char bytes[1 << 14];
    int64_t got = source_read(source->inner, bytes, min64(room * encoding.width, sizeof bytes));
    if (got < 0)
        return -1;
    if (got % encoding.width != 0) {
        refuse(source->reader, 0, "the UTF-%d text ends inside a character: " TRUNCATED_REMEDY,
               8 * encoding.width);
        return -1;
    }
    for (int64_t at = 0; at < got; at += encoding.width) {
        uint64_t unit = unsigned_at(bytes + at, encoding.width, encoding.big_endian);
        *to++ = (char)(unit < 0x80 ? unit : unit == MINUS_SIGN ? '-' : '?');
    }
    return got / encoding.width;
}

void wide_source_open(WideSource *wide, Source *inner, Encoding encoding, const Reader *reader) {
    *wide = (WideSource){{.produce = produce_from_wide, .reader = reader, .inner = inner}, encoding};
}
