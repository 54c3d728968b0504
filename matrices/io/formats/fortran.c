#include "matrices/io/formats/fortran.h"

#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

#include <stdio.h>

enum { MAX_WIDTH = 100, FORMAT_ROOM = 64, ABSENT = -1 };

static int take_count(const char **at) {
    int count = ABSENT;
    for (; is_digit(**at); (*at)++)
        count = (int)min64(10 * max64(count, 0) + (**at - '0'), 10000);
    return count;
}

static bool take_letter(const char **at, const char *letters) {
    bool found = is_one_of(**at, letters);
    *at += found;
    return found;
}

// The format in lower case, with a blank for each opening parenthesis and no other punctuation:
// " 1p3d24.15", or " 4 1xe19.12".
static bool parse_compact(const char *at, FortranFormat *format) {
    int padding = 0, repeat = 1, depth = 0, count;
    *format = (FortranFormat){0};
    for (count = take_count(&at); is_one_of(*at, "px "); count = take_count(&at)) {
        if (*at == 'p')
            format->scale = (int)max64(count, 0);
        else if (*at == 'x')
            *(depth > 1 ? &padding : &format->indent) += (int)max64(count, 1);
        else
            repeat = (int)min64(repeat * max64(count, 1), 10000);
        depth += *at++ == ' ';
    }
    format->per_line = repeat * (int)max64(count, 1);
    bool integer = *at == 'i';
    if (!take_letter(&at, "iedfg"))
        return false;
    take_letter(&at, "sn");
    int width = take_count(&at), decimals = take_letter(&at, ".") ? take_count(&at) : 0;
    format->width = width + padding;
    format->decimals = integer ? 0 : decimals;
    if (take_letter(&at, "e"))
        take_count(&at);
    return !*at && width > 0 && format->width <= MAX_WIDTH && format->per_line <= MAX_FIELDS_A_LINE;
}

bool take_fortran_format(Span *rest, FortranFormat *format) {
    char compact[FORMAT_ROOM];
    int length = 0, depth = 0;
    *rest = span_trim(*rest);
    if (!span_starts_with(*rest, "("))
        return false;
    do {
        char c = lower_case(*rest->start++);
        depth += (c == '(') - (c == ')');
        if (c == '(')
            compact[length++] = ' ';
        else if (c != ')' && c != ',' && !is_blank(c))
            compact[length++] = c;
    } while (depth > 0 && rest->start < rest->end && length < FORMAT_ROOM - 1);
    compact[length] = '\0';
    return depth == 0 && parse_compact(compact, format);
}

// Old compilers wrote a blank for the plus of an exponent. Fortran scales a field that has no exponent.
static bool parse_field(Span field, FortranFormat format, double *value, Error *fault) {
    char packed[MAX_WIDTH + NUMBER_ROOM];
    int length = 0;
    field = span_trim(field);
    for (const char *at = field.start; at < field.end && length < MAX_WIDTH; at++)
        if (length == 0 || !is_blank(*at) || !is_one_of(packed[length - 1], "eEdD+-"))
            packed[length++] = *at;
    if (length == 0 || span_length(field) > MAX_WIDTH)
        return fail(
            fault, STATUS_BAD_INPUT,
            "the line doesn't hold the numbers that its format promises; check the header's formats and "
            "counts, and that the file is not truncated");
    Number number;
    if (!parse_finite((Span){packed, packed + length}, &number, fault))
        return false;
    if (!number.mark && format.decimals > 0 && number.value != 0)
        return fail(fault, STATUS_BAD_INPUT,
                    "'%.*s' has no decimal point, so Fortran would divide it by 10^%d and C would not; write "
                    "the point",
                    length, packed, format.decimals);
    if (format.scale && !number.has_exponent) {
        length += snprintf(packed + length, NUMBER_ROOM, "e-%d", format.scale);
        parse_number((Span){packed, packed + length}, &number);
    }
    *value = number.value;
    return true;
}

// Fields narrower than declared touch where one is negative, as in SciPy's 1.5E+00-2.5E+00.
static bool next_number(Fields *fields, Span *number) {
    if (!next_field(fields, number))
        return false;
    for (const char *at = number->start + min64(4, span_length(*number)); at < number->end; at++) {
        if (*at == '-' && is_digit(at[-1]) && is_digit(at[-2]) && is_one_of(at[-3], "+-") &&
            is_one_of(at[-4], "eEdD")) {
            number->end = fields->rest.start = at;
            break;
        }
    }
    return true;
}

// Many programs write other widths than they declare, but keep the numbers apart.
static bool parse_separated(FortranRun *run, Span line, int count) {
    Fields fields = {.rest = span_trim(line)};
    Error ignored;
    ignored.status = STATUS_OK;
    Span field;
    for (int k = 0; k < count; k++)
        if (!next_number(&fields, &field) || !parse_field(field, run->format, &run->values[k], &ignored))
            return false;
    return !next_field(&fields, &field);
}

// Text past the last field is allowed only as the sequence number of a punched card.
static bool parse_fixed(FortranRun *run, Span line, int count) {
    enum { CARD_COLUMNS = 72 };
    const Text *text = run->text;
    Error fault = {0};
    const char *at = line.start + min64(run->format.indent, span_length(line));
    for (int k = 0; k < count; k++) {
        Span field = {at, at + min64(run->format.width, line.end - at)};
        if (!parse_field(field, run->format, &run->values[k], &fault))
            return refuse(text->reader, text->line, "among the %s, %s", run->what, fault.message);
        at = field.end;
    }
    Span rest = span_trim((Span){at, line.end});
    return rest.start == rest.end || (rest.start - line.start >= CARD_COLUMNS && span_length(rest) <= 8) ||
           refuse(text->reader, text->line,
                  "there are more %s here than the header declares; check its counts and formats", run->what);
}

// Without its line end, a line is whole if it fills its fields or ends with an exponent.
static bool is_whole(Span line, int64_t bytes) {
    return span_length(line) >= bytes ||
           (span_length(line) > 3 && is_one_of(line.end[-3], "+-") && is_digit(line.end[-2]));
}

static bool read_line_of_run(FortranRun *run) {
    Text *text = run->text;
    Span line;
    if (!text_data_line(text, &line))
        return !text->failed && refuse(text->reader, text->line,
                                       "the file ends after %" PRId64 " of %" PRId64 " %s: " TRUNCATED_REMEDY,
                                       run->parsed, run->total, run->what);
    int64_t count = min64(run->format.per_line, run->total - run->parsed);
    int64_t to_record_end = run->record ? run->record - run->parsed % run->record : count;
    if (to_record_end < count && span_trim(line).end - line.start <= to_record_end * run->format.width &&
        take_fields((Fields){.rest = span_trim(line)}, NULL, 0) <= to_record_end)
        count = to_record_end;
    if (text->unterminated && text->at == text->lines_end && !is_whole(line, count * run->format.width))
        return refuse(text->reader, text->line, "the file ends inside a line of %s: " TRUNCATED_REMEDY,
                      run->what);
    run->held = (int)count;
    run->next = 0;
    run->parsed += count;
    return parse_separated(run, line, run->held) || parse_fixed(run, line, run->held);
}

bool next_fortran_value(FortranRun *run, double *value) {
    if (run->next == run->held && !read_line_of_run(run))
        return false;
    *value = run->values[run->next++];
    return true;
}
