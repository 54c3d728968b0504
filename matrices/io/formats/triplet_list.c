// Lines of "row column value" without a banner, or of "row column real imaginary", as MATLAB's
// spconvert takes them.
#include "matrices/io/formats/formats.h"

static FileShape extent(const Triplets *entries, int64_t first) {
    int32_t row = -1, column = -1;
    for (int64_t k = first; k < entries->count; k++) {
        row = entries->row[k] > row ? entries->row[k] : row;
        column = entries->column[k] > column ? entries->column[k] : column;
    }
    return (FileShape){.rows = (int64_t)row + 1, .columns = (int64_t)column + 1};
}

static void drop_first(Triplets *entries) {
    size_t count = (size_t)--entries->count;
    memmove(entries->row, entries->row + 1, count * sizeof *entries->row);
    memmove(entries->column, entries->column + 1, count * sizeof *entries->column);
    memmove(entries->value, entries->value + value_parts(entries->is_complex),
            count * value_bytes(entries->is_complex));
}

// The first line may be a size line instead of an entry, if it bounds all the others.
static bool infer_shape(const Reader *reader, int64_t first_line, Triplets *entries, FileShape *shape) {
    FileShape first = {(int64_t)entries->row[0] + 1, (int64_t)entries->column[0] + 1, MIRROR_NONE,
                       first_line};
    FileShape others = extent(entries, 1);
    *shape =
        (FileShape){.rows = max64(first.rows, others.rows), .columns = max64(first.columns, others.columns)};
    double count = entries->value[0];
    int64_t following = entries->count - 1;
    if (following == 0 || imaginary_part(triplet_value(entries, 0)) != 0 || first.rows < others.rows ||
        first.columns < others.columns)
        return true;
    if (count == (double)following) {
        warn_about(reader, first_line,
                   "there is no banner; this line was taken for the size, and the matrix for general");
        drop_first(entries);
        *shape = first;
        return true;
    }
    if (count < (double)first.rows || count > (double)MAX_ENTRIES || count != (double)(int64_t)count)
        return true;
    return refuse(reader, first_line,
                  "this looks like a size line that declares %.0f entries, but %" PRId64
                  " follow, so the file may "
                  "be truncated; if the line is an entry, move it down or add a Matrix Market header",
                  count, following);
}

static bool check_heading(const Reader *reader, const Preamble *preamble, bool two_parts) {
    Span name = span_of(preamble->heading.first.text);
    if ((preamble->heading.fields == 3 || preamble->heading.fields == 4) &&
        (span_starts_with(name, "col") || span_starts_with(name, "val") || span_is(name, "j")))
        return refuse(reader, preamble->heading.line,
                      "the heading begins with '%s'; put the fields in the order row, column, value",
                      name.start);
    if (preamble->reordered_line)
        return refuse(
            reader, preamble->reordered_line,
            "this comment names the fields in another order; put them in the order row, column, value");
    if (preamble->heading.line)
        warn_about(reader, preamble->heading.line,
                   "skipped as a heading; the fields are read as row, column, %s",
                   two_parts ? "real part, imaginary part" : "value");
    return true;
}

// Octave's text format holds one variable after another, with nothing but comments between them.
static bool read_entries(Text *text, const Preamble *preamble, bool two_parts, Body *body) {
    Layout layout = {.indices = 2,
                     .parts = 1 + two_parts,
                     .is_complex = two_parts || has_complex_literals(text),
                     .rows = MAX_DIMENSION,
                     .columns = MAX_DIMENSION,
                     .base = 1};
    int64_t declared = preamble->octave_entries;
    Span line;
    if (!read_body(text, &layout, declared > 0 ? min64(declared, MAX_ENTRIES) : MAX_ENTRIES, body))
        return false;
    if (body->entries.count < declared)
        return refuse(text->reader, text->line,
                      "the file ends before the entries that Octave declares: " TRUNCATED_REMEDY);
    if (declared > 0 && text_data_line(text, &line))
        return refuse(text->reader, text->line,
                      "this Octave text file holds several variables; save them with 'save -v7'");
    return !text->failed;
}

bool read_triplet_list(Text *text, const Preamble *preamble, Content *content) {
    const Reader *reader = text->reader;
    int64_t first_line = text->line + 1;
    Body body = {0};
    FileShape shape;
    const bool two_parts = has_parts_in_columns(text, preamble);
    bool ok = check_heading(reader, preamble, two_parts) && read_entries(text, preamble, two_parts, &body) &&
              infer_shape(reader, first_line, &body.entries, &shape);
    const bool guessed = two_parts && !preamble->heading.line && reader->format == FILE_AUTO;
    if (guessed)
        warn_about(reader, 0,
                   "its four fields were read as row, column, real part, imaginary part; --format triplets "
                   "confirms that");
    content->ambiguous = ok && (shape.line || guessed);
    ok = ok && assemble_body(reader, &body, shape, &content->sparse);
    body_free(&body);
    describe(content, "triplets");
    return ok;
}
