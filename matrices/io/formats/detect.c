// Unwraps a source and picks its parser, by its content unless the format was named.
#include "matrices/io/formats/formats.h"

#include "matrices/io/input/tar.h"
#include "matrices/io/input/unpack.h"
#include "matrices/io/text/complex_text.h"

#include <math.h>

enum { SMALL_FILE_BYTES = 1 << 12 };

typedef enum { NOT_3_BY_3, ONLY_DENSE, DENSE_OR_TRIPLETS } ThreeByThree;

// Three lines of three numbers may be triplets, unless a negative or fractional "index" rules that out.
static ThreeByThree classify_3_by_3(const Text *text) {
    if (!text->ended || text->lines_end - text->at > SMALL_FILE_BYTES)
        return NOT_3_BY_3;
    const bool literals = has_complex_literals(text);
    int lines = 0;
    bool no_index = false;
    for (const char *at = text->at; at < text->lines_end;) {
        Span line = line_at(at), fields[2];
        int64_t count = literals ? take_complex_fields(split_complex_fields(line), fields, 2)
                                 : take_fields(split_fields(line, false), fields, 2);
        at = after_line_end(line.end);
        if (count > 0 && (count != 3 || ++lines > 3))
            return NOT_3_BY_3;
        Number number;
        for (int k = 0; count > 0 && k < 2; k++)
            no_index |= (literals ? parse_real_part : parse_number)(fields[k], &number)
                            ? number.value < 0 || number.value != floor(number.value)
                            : literals;
    }
    return lines != 3 ? NOT_3_BY_3 : no_index ? ONLY_DENSE : DENSE_OR_TRIPLETS;
}

static bool read_three_a_line(Text *text, const Preamble *preamble, Content *content) {
    static const char DOUBT[] = "three lines were read as row, column, value, not as a dense 3 x 3 matrix; "
                                "--format dense or --format triplets settles it";
    const Reader *reader = text->reader;
    ThreeByThree kind = classify_3_by_3(text);
    if (kind == NOT_3_BY_3)
        return read_triplet_list(text, preamble, content);
    if (kind == ONLY_DENSE && !preamble->heading.line) {
        warn_about(reader, 0, "its three lines were read as a dense 3 x 3 matrix, not as row, column, value");
        return read_table(text, preamble, content);
    }
    if (read_triplet_list(text, preamble, content)) {
        content->ambiguous = true;
        return warn_about(reader, 0, "its %s", DOUBT);
    }
    size_t used = strlen(reader->error->message);
    if (reader->error->status == STATUS_BAD_INPUT)
        (void)snprintf(reader->error->message + used, sizeof reader->error->message - used, ". The %s",
                       DOUBT);
    return false;
}

// Four lines of four numbers are a dense matrix, unless a heading says otherwise.
static bool read_four_a_line(Text *text, const Preamble *preamble, Content *content) {
    if (!has_parts_in_columns(text, preamble))
        return read_table(text, preamble, content);
    int lines = 0;
    for (const char *at = text->at; at < text->lines_end && lines <= 4; at = after_line_end(line_at(at).end))
        lines += span_length(line_content(line_at(at))) > 0;
    if (lines != 4 || preamble->heading.line)
        return read_triplet_list(text, preamble, content);
    content->ambiguous = true;
    warn_about(text->reader, 0,
               "its four lines were read as a dense 4 x 4 matrix, not as row, column, real part, imaginary "
               "part; --format dense or --format triplets settles it");
    return read_table(text, preamble, content);
}

// NOLINTBEGIN(misc-no-recursion): wrappers nest, up to MAX_WRAPPINGS

static bool read_without_banner(Text *text, const Preamble *preamble, Content *content) {
    const Reader *reader = text->reader;
    bool matrix = reader->vector_rows == 0;
    switch (reader->format) {
    case FILE_AUTO:
        if (is_hypre_matrix(text))
            return read_hypre_matrix(text, content);
        if (matrix && count_values_ahead(text) == 3)
            return read_three_a_line(text, preamble, content);
        if (matrix && count_values_ahead(text) == 4)
            return read_four_a_line(text, preamble, content);
        return read_table(text, preamble, content);
    case FILE_TRIPLETS:
        return read_triplet_list(text, preamble, content);
    case FILE_HYPRE_IJ:
        return matrix ? read_hypre_matrix(text, content) : read_table(text, preamble, content);
    case FILE_DENSE:
    case FILE_HYPRE_CSR:
        return read_table(text, preamble, content);
    default:
        return refuse(reader, text->line + 1,
                      "the numbers begin without the header of the format %s; leave --format out",
                      file_format_name(reader->format));
    }
}

static bool read_lines_of_numbers(Text *text, Content *content) {
    Preamble preamble;
    Span first;
    if (!read_preamble(text, &preamble, &first))
        return false;
    if (preamble.banner_line)
        return check_format(text->reader, FILE_MATRIX_MARKET) && read_matrix_market(text, &preamble, content);
    return text_look_ahead(text, NEARBY_BYTES) && read_without_banner(text, &preamble, content);
}

static bool read_text(Source *source, const Reader *reader, Span start, Content *content) {
    // A Harwell-Boeing title may be any text.
    FileFormat format = is_harwell_boeing(start) ? FILE_HARWELL_BOEING
                        : is_petsc_text(start)   ? FILE_PETSC
                                                 : reader->format;
    if (!check_format(reader, format) || (!is_harwell_boeing(start) && !check_supported(reader, start)))
        return false;
    Text text = text_open(source, reader);
    bool ok = format == FILE_HARWELL_BOEING ? read_harwell_boeing(&text, content)
              : format == FILE_PETSC        ? read_petsc_text(&text, content)
                                            : read_lines_of_numbers(&text, content);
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

// The checksum comes last, and a parser may stop before it.
static bool read_decompressed(Source *source, const Reader *reader, const char *packing, Content *content) {
    bool ok = read_content(source, reader, content) && source_skip(source, INT64_MAX) >= 0;
    describe(content, ", %s", packing);
    return ok;
}

static bool read_gzip(Source *source, const Reader *reader, Content *content) {
    GzipSource gzip;
    if (!gzip_source_open(&gzip, source, reader))
        return false;
    bool ok = read_decompressed(&gzip.source, reader, "gzip", content);
    inflateEnd(&gzip.stream);
    return ok;
}

static bool read_packed(Source *source, const Reader *reader, const Packing *packing, Content *content) {
    Unpacker *unpacker = unpacker_open(source, packing, reader);
    Member stream = {0};
    bool ok = unpacker != NULL;
    if (ok && is_zip(packing))
        ok = read_bundle(source, unpacker, reader, content);
    else if (ok && unpacker_next(unpacker, &stream))
        ok = read_decompressed(&stream.source, reader, packing->name, content);
    else if (ok && !source->failed)
        ok = refuse(reader, 0, "the %s stream is empty or truncated; download or write it again",
                    packing->name);
    unpacker_close(unpacker);
    return ok && !source->failed;
}

bool read_content(Source *source, const Reader *reader, Content *content) {
    int wrappings = 0;
    for (const Source *inner = source->inner; inner; inner = inner->inner)
        wrappings++;
    if (wrappings > MAX_WRAPPINGS)
        return refuse(reader, 0,
                      "archives and compressed streams nest beyond the limit of %d; unpack it first",
                      MAX_WRAPPINGS);
    Span start;
    if (!source_peek(source, &start))
        return false;
    if (span_starts_with(start, "\x1f\x8b"))
        return read_gzip(source, reader, content);
    if (is_tar(start))
        return read_bundle(source, NULL, reader, content);
    if (packing_of(start))
        return read_packed(source, reader, packing_of(start), content);
    if (is_npy(start))
        return check_format(reader, FILE_NUMPY) && read_npy(source, reader, content);
    if (is_matlab(start))
        return check_format(reader, FILE_MATLAB) && read_matlab(source, reader, content);
    if (is_petsc_binary(start))
        return check_format(reader, FILE_PETSC) && read_petsc_binary(source, reader, start, content);
    return read_encoded(source, reader, start, content);
}

// NOLINTEND(misc-no-recursion)
