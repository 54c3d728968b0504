#include "matrices/io/text/fields.h"

static bool is_separator(char c) {
    return c == ',' || c == ';' || c == '|';
}

static bool is_spreadsheet_error(Span rest) {
    static const char *const ERRORS[] = {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"};
    for (size_t k = 0; k < sizeof ERRORS / sizeof *ERRORS; k++)
        if (span_starts_with(rest, ERRORS[k]))
            return true;
    return false;
}

// A comment must follow a blank, so that "50%" and "1.#INF" are not taken for numbers.
static bool starts_comment(Span line, const char *at) {
    return (*at == '%' || *at == '#') && (at == line.start || is_blank(at[-1])) &&
           !is_spreadsheet_error((Span){at, line.end});
}

Span line_content(Span line) {
    const char *end = line.start;
    while (end < line.end && !starts_comment(line, end))
        end++;
    while (end > line.start && (is_blank(end[-1]) || is_separator(end[-1])))
        end--;
    return span_trim((Span){line.start, end});
}

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && is_digit(*at))
        at++;
    return at;
}

bool is_lone_comma_number(Span content) {
    const char *first = content.start + (content.start < content.end && is_one_of(*content.start, "+-"));
    const char *comma = skip_digits(first, content.end);
    if (comma == first || comma == content.end || *comma != ',')
        return false;
    const char *rest = skip_digits(comma + 1, content.end);
    if (rest == comma + 1)
        return false;
    while (rest < content.end && (is_digit(*rest) || is_one_of(*rest, "eEdD+-")))
        rest++;
    return rest == content.end;
}

static char find_separator(Span content) {
    bool quoted = false, blank = false, comma = false, loose_comma = false;
    for (const char *at = content.start; at < content.end; at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        if (*at == ';' || *at == '|')
            return *at;
        blank |= is_blank(*at);
        comma |= *at == ',';
        // The content never ends with a comma, so at[1] exists.
        loose_comma |= *at == ',' && (at == content.start || !is_digit(at[-1]) || !is_digit(at[1]));
    }
    return loose_comma || (comma && !blank) ? ',' : 0;
}

Fields split_fields(Span line, bool lone_comma_is_decimal) {
    Fields fields = {.rest = line_content(line)};
    if (!lone_comma_is_decimal || !is_lone_comma_number(fields.rest))
        fields.separator = find_separator(fields.rest);
    return fields;
}

bool next_field(Fields *fields, Span *field) {
    const char *at = fields->rest.start, *end = fields->rest.end;
    if (at == end)
        return false;
    for (bool quoted = false; at < end; at++) {
        quoted ^= *at == '"';
        if (!quoted && (fields->separator ? *at == fields->separator : is_blank(*at)))
            break;
    }
    *field = span_trim((Span){fields->rest.start, at});
    if (span_length(*field) >= 2 && *field->start == '"' && field->end[-1] == '"')
        *field = span_trim((Span){field->start + 1, field->end - 1});
    fields->rest = span_trim((Span){at + (at < end), end});
    return true;
}

int64_t take_fields(Fields fields, Span *taken, int room) {
    int64_t count = 0;
    for (Span field; next_field(&fields, &field); count++)
        if (count < room)
            taken[count] = field;
    return count;
}
