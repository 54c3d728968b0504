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

static bool is_index(Span field) {
    int64_t index;
    return parse_whole(field, &index) && index >= 1;
}

// A heading must say so, since R and pandas put a column of row numbers before real triplets.
bool has_parts_in_columns(const Text *text, const Preamble *preamble) {
    const Heading *heading = &preamble->heading;
    if (!text->reader->allow_complex || has_complex_literals(text) ||
        (heading->line && (heading->fields != 4 || !span_starts_with(span_of(heading->last.text), "im"))))
        return false;
    const Span ahead = lines_ahead(text);
    for (const char *at = ahead.start; at < ahead.end;) {
        Span line = line_at(at), fields[2];
        const int64_t count = take_fields(split_fields(line, false), fields, 2);
        if (count > 0 && (count != 4 || !is_index(fields[0]) || !is_index(fields[1])))
            return false;
        at = after_line_end(line.end);
    }
    return true;
}
