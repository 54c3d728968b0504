// Unwraps a source and picks its parser, by content alone.
#include "matrices/io/formats/formats.h"

#include "matrices/io/input/tar.h"
#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

#include <math.h>

enum { SMALL_FILE_BYTES = 1 << 12 };

// Three lines of three numbers are triplets, unless a negative or fractional "index" rules that out.
static bool is_dense_3_by_3(const Text *text) {
    if (!text->ended || text->lines_end - text->at > SMALL_FILE_BYTES)
        return false;
    int lines = 0;
    bool no_index = false;
    for (const char *at = text->at; at < text->lines_end;) {
        Span line = line_at(at), fields[2];
        int64_t count = take_fields(split_fields(line, false), fields, 2);
        at = after_line_end(line.end);
        if (count > 0 && (count != 3 || ++lines > 3))
            return false;
        Number number;
        for (int k = 0; count > 0 && k < 2; k++)
            no_index |=
                parse_number(fields[k], &number) && (number.value < 0 || number.value != floor(number.value));
    }
    return lines == 3 && no_index;
}

static bool read_three_a_line(Text *text, const Preamble *preamble, Content *content) {
    if (!text_look_ahead(text, SMALL_FILE_BYTES))
        return false;
    if (preamble->heading.line || !is_dense_3_by_3(text))
        return read_triplet_list(text, preamble, content);
    warn_about(text->reader, 0,
               "its three lines were read as a dense 3 x 3 matrix, not as row, column, value");
    return read_table(text, preamble, content);
}

// NOLINTBEGIN(misc-no-recursion): wrappers nest, up to MAX_WRAPPINGS

static bool read_lines_of_numbers(Text *text, Content *content) {
    Preamble preamble;
    Span first;
    if (!read_preamble(text, &preamble, &first))
        return false;
    if (preamble.banner_line)
        return read_matrix_market(text, &preamble, content);
    if (text->reader->vector_rows == 0 && take_fields(split_fields(first, false), NULL, 0) == 3)
        return read_three_a_line(text, &preamble, content);
    return read_table(text, &preamble, content);
}

static bool read_text(Source *source, const Reader *reader, Span start, Content *content) {
    bool harwell_boeing = is_harwell_boeing(start); // whose title may be any text
    if (!harwell_boeing && !check_supported(reader, start))
        return false;
    Text text = text_open(source, reader);
    bool ok = harwell_boeing ? read_harwell_boeing(&text, content) : read_lines_of_numbers(&text, content);
    if (ok && text.unterminated && text.at == text.lines_end)
        warn_about(reader, text.line,
                   "the last line has no line end; if the file was cut short, so was a number");
    text_close(&text);
    return ok;
}

static bool read_encoded(Source *source, const Reader *reader, Span start, Content *content) {
    Encoding encoding = detect_encoding(start);
    source_skip(source, encoding.mark_bytes);
    if (encoding.width == 1)
        return read_text(source, reader, (Span){start.start + encoding.mark_bytes, start.end}, content);
    WideSource wide;
    wide_source_open(&wide, source, encoding, reader);
    if (!source_peek(&wide.source, &start) || !read_text(&wide.source, reader, start, content))
        return false;
    describe(content, ", UTF-%d", 8 * encoding.width);
    return true;
}

static bool read_gzip(Source *source, const Reader *reader, Content *content) {
    GzipSource gzip;
    if (!gzip_source_open(&gzip, source, reader))
        return false;
    // The checksum comes last, and a parser may stop before it.
    bool ok = read_content(&gzip.source, reader, content) && source_skip(&gzip.source, INT64_MAX) >= 0;
    inflateEnd(&gzip.stream);
    describe(content, ", gzip");
    return ok;
}

bool read_content(Source *source, const Reader *reader, Content *content) {
    int wrappings = 0;
    for (const Source *inner = source->inner; inner; inner = inner->inner)
        wrappings++;
    if (wrappings > MAX_WRAPPINGS)
        return refuse(reader, 0, "archives and gzip streams nest beyond the limit of %d; unpack it first",
                      MAX_WRAPPINGS);
    Span start;
    if (!source_peek(source, &start))
        return false;
    if (span_starts_with(start, "\x1f\x8b"))
        return read_gzip(source, reader, content);
    if (is_tar(start))
        return read_bundle(source, reader, content);
    if (is_npy(start))
        return read_npy(source, reader, content);
    return read_encoded(source, reader, start, content);
}

// NOLINTEND(misc-no-recursion)
