// The comments, banner and headings before the numbers.
#include "matrices/io/formats/formats.h"

#include "matrices/io/text/complex_text.h"

#define EXAMPLE_BANNER "'%%%%MatrixMarket matrix coordinate real general'"

enum { MAX_HEADINGS = 10 };

// Passed over as a comment, a misspelt banner could lose its "symmetric" unnoticed.
static bool resembles_banner(Span line) {
    return span_contains(line, "matrix") && span_starts_with(span_trim(line), "%%") &&
           (span_contains(line, " coordinate ") || span_contains(line, " array "));
}

static Span take_letters(Span *rest) {
    while (rest->start < rest->end && !is_letter(*rest->start))
        rest->start++;
    const char *first = rest->start;
    while (rest->start < rest->end && is_letter(*rest->start))
        rest->start++;
    return (Span){first, rest->start};
}

// Whether a layout and a field follow each other, whatever stands around and between them.
static bool has_banner_words(Span line) {
    static const char *const LAYOUTS[] = {"coordinate", "array", NULL};
    static const char *const FIELDS[] = {"real", "double", "float", "integer", "pattern", "complex", NULL};
    if (!span_contains(line, "matrix"))
        return false;
    for (bool after_layout = false; line.start < line.end;) {
        Span word = take_letters(&line);
        if (after_layout && span_is_among(word, FIELDS))
            return true;
        after_layout = span_is_among(word, LAYOUTS);
    }
    return false;
}

// A comment like "% MatrixMarket ..." may only tell what the file was made from.
static bool check_not_second_banner(const Text *text, Span line, const Preamble *preamble) {
    MM_typecode code;
    Span culprit;
    return !span_starts_with(span_trim(line), "%%matrixmarket") ||
           mm_parse_banner(line, &code, &culprit) != 0 || memcmp(code, preamble->code, sizeof code) == 0 ||
           refuse(text->reader, text->line,
                  "this banner contradicts the one in line %" PRId64 "; remove the wrong one",
                  preamble->banner_line);
}

// Returns true also where the line is no banner.
static bool note_banner(const Text *text, Span line, Preamble *preamble) {
    if (preamble->banner_line)
        return check_not_second_banner(text, line, preamble);
    Span culprit, trimmed = span_trim(line);
    int status = mm_parse_banner(line, &preamble->code, &culprit);
    if (status == 0)
        preamble->banner_line = text->line;
    if (status != 0 && !preamble->lookalike_line && has_banner_words(line)) {
        preamble->lookalike_line = text->line;
        preamble->lookalike = excerpt(trimmed);
    }
    if (status == MM_NO_HEADER && resembles_banner(line))
        return refuse(text->reader, text->line,
                      "the banner is misspelt; it should read like " EXAMPLE_BANNER);
    if (status != MM_UNSUPPORTED_TYPE || span_starts_with(trimmed, "% "))
        return true;
    if (culprit.start == culprit.end)
        return refuse(
            text->reader, text->line,
            "the banner says neither 'coordinate' nor 'array'; it should read like " EXAMPLE_BANNER);
    return refuse(text->reader, text->line,
                  "the banner has the unknown or repeated word '%s'; it should read like " EXAMPLE_BANNER,
                  excerpt(culprit).text);
}

// A line of words, as opposed to data, damaged or not. pandas begins its heading with an empty field.
static bool is_heading(const Reader *reader, Span line, Span first[3], int64_t count) {
    Number number;
    if (first[0].start == first[0].end)
        return reader->vector_rows > 0;
    bool units = span_is(first[0], "-");
    if ((!units && is_one_of(*first[0].start, "0123456789+-.*#")) || parse_number(first[0], &number) ||
        names_no_number(first[0]) ||
        (*first[0].start == '(' && has_complex_numbers((Span){line.start, line.end + 1})) ||
        span_has(first[0], '\0'))
        return false;
    return reader->vector_rows > 0 || count != 3 || !parse_number(first[2], &number);
}

static Heading parse_heading(int64_t line_number, Span line) {
    static const char *const ROW_NUMBERS[] = {"", "id", "idx", "index", "row", "node", "unnamed: 0", NULL};
    Fields names = split_fields(line, false);
    Heading heading = {.line = line_number, .separator = names.separator, .row_numbers = -1};
    heading.quoted = span_starts_with(names.rest, "\"");
    for (Span name; next_field(&names, &name); heading.fields++) {
        if (heading.fields == 0)
            heading.first = excerpt(name);
        heading.last = excerpt(name);
        if (heading.row_numbers < 0 && span_is_among(name, ROW_NUMBERS))
            heading.row_numbers = heading.fields;
    }
    return heading;
}

// NumPy's savetxt writes its heading as a comment.
static void note_commented_heading(int64_t line_number, Span line, Preamble *preamble) {
    static const char *const ROWS[] = {"row", "rows", "i", NULL};
    static const char *const COLUMNS[] = {"col", "cols", "column", "columns", "j", NULL};
    while (line.start < line.end && is_one_of(*line.start, "#% \t"))
        line.start++;
    Span names[3];
    if (take_fields(split_fields(line, false), names, 3) != 3)
        return;
    int row = -1, column = -1;
    for (int i = 0; i < 3; i++) {
        row = span_is_among(names[i], ROWS) ? i : row;
        column = span_is_among(names[i], COLUMNS) ? i : column;
    }
    if (row >= 0 && column >= 0 && (row != 0 || column != 1))
        preamble->reordered_line = line_number;
}

static void note_octave_comment(Span line, bool *by_octave, Preamble *preamble) {
    *by_octave |= span_starts_with(line, "# created by octave");
    if (*by_octave && span_starts_with(line, "# nnz:"))
        parse_whole(span_trim((Span){line.start + strlen("# nnz:"), line.end}), &preamble->octave_entries);
}

static bool refuse_without_numbers(const Text *text, const Preamble *preamble) {
    if (text->failed)
        return false;
    if (preamble->banner_line)
        return refuse(text->reader, text->line, "the file ends before its size line: " TRUNCATED_REMEDY);
    if (preamble->heading.line)
        return refuse(text->reader, preamble->heading.line,
                      "there are words here ('%s') but no numbers; the formats read are Matrix Market, "
                      "Harwell-Boeing, triplets, CSV, and NumPy's, MATLAB's, PETSc's and hypre's",
                      preamble->heading.first.text);
    return refuse(text->reader, 0, "the file is empty but for comments and blank lines; write it again");
}

static bool check_without_banner(const Text *text, const Preamble *preamble, Span first_field) {
    if (preamble->lookalike_line)
        return refuse(text->reader, preamble->lookalike_line,
                      "'%s' looks like a damaged banner; remove it, or make it read like " EXAMPLE_BANNER,
                      preamble->lookalike.text);
    return first_field.start < first_field.end ||
           refuse(text->reader, text->line,
                  "the first value is missing; if this is a heading, write the matrix without row and column "
                  "names (pandas: index=False, header=False; R: row.names=FALSE)");
}

bool read_preamble(Text *text, Preamble *preamble, Span *first) {
    *preamble = (Preamble){.heading.row_numbers = -1};
    bool by_octave = false;
    for (int headings = 0; text_line(text, first);) {
        if (first->start == first->end || parse_amgx_header(*first, &preamble->amgx))
            continue;
        if (!note_banner(text, *first, preamble))
            return false;
        Span fields[3];
        int64_t count = take_fields(split_fields(*first, false), fields, 3);
        if (count == 0) {
            note_commented_heading(text->line, *first, preamble);
            note_octave_comment(*first, &by_octave, preamble);
        }
        if (count == 0 || preamble->banner_line == text->line)
            continue;
        if (preamble->banner_line || !is_heading(text->reader, *first, fields, count)) {
            if (!preamble->banner_line && !check_without_banner(text, preamble, fields[0]))
                return false;
            text_unread(text, *first);
            return true;
        }
        if (++headings > MAX_HEADINGS)
            return refuse(
                text->reader, text->line,
                "more than %d lines begin with words ('%s'), not numbers; mark headings with '#', or "
                "save the data as Matrix Market or CSV",
                MAX_HEADINGS, excerpt(*first).text);
        // An empty row below a title, as CSV writes it where there is one column.
        if (preamble->heading.line && count == 1 && fields[0].start == fields[0].end)
            continue;
        // A line of units may follow the names.
        Heading heading = parse_heading(text->line, *first);
        if (heading.fields != preamble->heading.fields || preamble->heading.row_numbers < 0)
            preamble->heading = heading;
    }
    return refuse_without_numbers(text, preamble);
}
