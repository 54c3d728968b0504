#include "matrices/io/text/complex_text.h"

#include <math.h>

static bool is_sign(char c) {
    return c == '+' || c == '-';
}

// Only what stands outside parentheses can separate.
Fields split_complex_fields(Span line) {
    Fields fields = {.rest = line_content(line)};
    bool inside = false, blank = false, comma = false, loose_comma = false;
    for (const char *at = fields.rest.start; at < fields.rest.end && !fields.separator; at++) {
        inside = *at == '(' || (inside && *at != ')');
        if (inside)
            continue;
        if (*at == ';' || *at == '|')
            fields.separator = *at;
        blank |= *at == '\t' || (*at == ' ' && !is_sign(at[-1]) && !(is_sign(at[1]) && is_blank(at[2])));
        comma |= *at == ',';
        loose_comma |= *at == ',' && (at == fields.rest.start || !is_digit(at[-1]) || !is_digit(at[1]));
    }
    if (!fields.separator && (loose_comma || (comma && !blank)))
        fields.separator = ',';
    return fields;
}

static bool is_unfinished(Span field, Fields rest) {
    if (span_starts_with(field, "("))
        return field.end[-1] != ')';
    Span next;
    return !rest.separator && field.start < field.end && next_field(&rest, &next) &&
           (is_sign(field.end[-1]) || span_is(next, "+") || span_is(next, "-") || span_is(next, "i"));
}

bool next_complex_field(Fields *fields, Span *field) {
    if (!next_field(fields, field))
        return false;
    for (Span more; is_unfinished(*field, *fields) && next_field(fields, &more);)
        field->end = more.end;
    return true;
}

int64_t take_complex_fields(Fields fields, Span *taken, int room) {
    int64_t count = 0;
    for (Span field; next_complex_field(&fields, &field); count++)
        if (count < room)
            taken[count] = field;
    return count;
}

// The sign between the parts, which is neither the first one nor an exponent's. NULL if there is none.
static const char *middle_sign(Span text) {
    for (const char *at = text.start + (text.start < text.end); at < text.end; at++)
        if (is_sign(*at) && !is_one_of(at[-1], "eEdD"))
            return at;
    return NULL;
}

// `text` is without its unit. C's formats give "1 + -2", and a lone unit is 1.
static bool parse_sum(Span text, Number parts[2]) {
    const char *sign = middle_sign(text);
    if (sign && !parse_number(span_trim((Span){text.start, sign}), &parts[0]))
        return false;
    Span rest = {sign ? sign : text.start, text.end};
    const bool has_sign = rest.start < rest.end && is_sign(*rest.start),
               negative = has_sign && *rest.start == '-';
    rest = span_trim((Span){rest.start + has_sign, rest.end});
    parts[1].value = 1;
    if (rest.start < rest.end && !parse_number(rest, &parts[1]))
        return false;
    parts[1].value = negative ? -parts[1].value : parts[1].value;
    return true;
}

static bool parse_pair(Span text, Number parts[2]) {
    const char *comma = memchr(text.start, ',', (size_t)span_length(text));
    return comma && parse_number(span_trim((Span){text.start, comma}), &parts[0]) &&
           parse_number(span_trim((Span){comma + 1, text.end}), &parts[1]) && parts[1].mark != ',';
}

static bool is_enclosed(Span field) {
    return span_starts_with(field, "(") && span_ends_with(field, ")");
}

// "(5)" is not among them: in accounts, that is -5.
static bool parse_spelling(Span field, Number parts[2]) {
    static const char *const UNITS[] = {"*i", "im", "i", "j", NULL};
    Span text = is_enclosed(field) ? span_trim((Span){field.start + 1, field.end - 1}) : field;
    parts[0] = parts[1] = (Number){0};
    return span_drop_suffix(&text, UNITS) ? parse_sum(text, parts)
                                          : is_enclosed(field) && parse_pair(text, parts);
}

bool parse_complex(Span field, Number parts[2], Error *fault) {
    if (parse_spelling(field, parts))
        return (isfinite(parts[0].value) && isfinite(parts[1].value)) ||
               fail(fault, STATUS_BAD_INPUT, "'%s' is too large for double precision; rescale the system",
                    excerpt(field).text);
    if (looks_complex(field) || span_contains(field, "nanj") || span_contains(field, "infj"))
        return fail(fault, STATUS_BAD_INPUT, "'%s' is not a finite complex number like 1.5+2i; correct it",
                    excerpt(field).text);
    parts[1] = (Number){0};
    return parse_finite(field, &parts[0], fault);
}

bool parse_real_part(Span field, Number *number) {
    Number parts[2];
    if (!parse_spelling(field, parts) || parts[1].value != 0)
        return parse_number(field, number);
    *number = parts[0];
    return true;
}

// In accounts, "(1,234)" is negative. So pairs count only where every line ends with one.
bool has_complex_numbers(Span lines) {
    bool pairs = false, others = false;
    for (Span line = {lines.start, lines.start}; line.end < lines.end; line.start = ++line.end) {
        bool marked = false;
        for (; !is_line_end(*line.end); line.end++)
            marked |= *line.end == '(' || lower_case(*line.end) == 'i' || lower_case(*line.end) == 'j';
        const Span content = line_content(line);
        others |=
            content.start < content.end && !span_ends_with(content, ")") && !span_ends_with(content, ")\"");
        Fields fields = marked ? split_complex_fields(line) : (Fields){0};
        Number parts[2];
        for (Span field; next_complex_field(&fields, &field);) {
            if (looks_complex(field))
                return true;
            pairs |= is_enclosed(field) && parse_spelling(field, parts);
        }
    }
    return pairs && !others;
}

char *write_complex(char *to, Complex value, char unit) {
    to = write_double(to, real_part(value));
    if (!signbit(imaginary_part(value)))
        *to++ = '+';
    to = write_double(to, imaginary_part(value));
    *to++ = unit;
    return to;
}
