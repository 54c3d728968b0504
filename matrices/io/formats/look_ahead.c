// What the first lines of a file without a banner tell of its values.
#include "matrices/io/formats/formats.h"

#include "matrices/io/text/complex_text.h"

// They don't depend on the size of the window.
static Span lines_ahead(const Text *text) {
    if (text->lines_end - text->at <= NEARBY_BYTES)
        return (Span){text->at, text->lines_end};
    const char *end = text->at + NEARBY_BYTES;
    while (end > text->at && !is_line_end(end[-1]))
        end--;
    return (Span){text->at, end > text->at ? end : line_at(text->at).end + 1};
}

bool has_complex_literals(const Text *text) {
    return text->reader->allow_complex && has_complex_numbers(lines_ahead(text));
}

int64_t count_values_ahead(const Text *text) {
    const Span line = line_at(text->at);
    return has_complex_literals(text) ? take_complex_fields(split_complex_fields(line), NULL, 0)
                                      : take_fields(split_fields(line, false), NULL, 0);
}

// 0 if the field is none.
static int64_t index_in(Span field) {
    int64_t index;
    return parse_whole(field, &index) && index >= 1 ? index : 0;
}

// R and pandas put a column of row numbers before real triplets. So a heading must name the imaginary part,
// and without one, the first column must do more than count the lines.
bool has_parts_in_columns(const Text *text, const Preamble *preamble) {
    const Heading *heading = &preamble->heading;
    if (!text->reader->allow_complex || has_complex_literals(text) ||
        (heading->line && (heading->fields != 4 || !span_starts_with(span_of(heading->last.text), "im"))))
        return false;
    const Span ahead = lines_ahead(text);
    bool numbered = !heading->line && text->reader->format == FILE_AUTO;
    int64_t lines = 0, diagonals = 0;
    for (const char *at = ahead.start; at < ahead.end;) {
        Span line = line_at(at), fields[3];
        const int64_t count = take_fields(split_fields(line, false), fields, 3);
        at = after_line_end(line.end);
        if (count == 0)
            continue;
        if (count != 4 || !index_in(fields[0]) || !index_in(fields[1]))
            return false;
        numbered &= index_in(fields[0]) == ++lines && index_in(fields[2]);
        diagonals += index_in(fields[1]) == lines;
    }
    return !numbered || diagonals == lines;
}
