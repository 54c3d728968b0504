#include "matrices/io/text/numbers.h"

#include "matrices/io/text/charconv.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// No halfway point between two doubles has more than 767 digits. Past those, only "is it zero" matters.
enum { KEPT_DIGITS = 800, LARGEST_EXPONENT = 1000000000 };

// The significant digits, without a decimal mark, so that no locale has a say in their value.
typedef struct {
    char text[KEPT_DIGITS + NUMBER_ROOM];
    int length;
    int64_t dropped;
} Digits;

// Returns how many there were.
static int64_t take_digits(Span *rest, Digits *digits) {
    const char *first = rest->start;
    for (; rest->start < rest->end && is_digit(*rest->start); rest->start++) {
        char digit = *rest->start;
        if (digits->length == KEPT_DIGITS) {
            digits->dropped++;
            if (digit != '0')
                digits->text[KEPT_DIGITS - 1] = '1';
        } else if (digits->length > 0 || digit != '0') {
            digits->text[digits->length++] = digit;
        }
    }
    return rest->start - first;
}

// Returns whether it was a minus.
static bool take_sign(Span *rest) {
    static const char UNICODE_MINUS[] = "\xe2\x88\x92";
    if (span_starts_with(*rest, UNICODE_MINUS)) {
        rest->start += sizeof UNICODE_MINUS - 1;
        return true;
    }
    return rest->start < rest->end && (*rest->start == '+' || *rest->start == '-') && *rest->start++ == '-';
}

// Fortran drops the letter when the exponent has three digits, as in 1.0-100.
static bool parse_exponent(Span rest, bool after_mark, int64_t *exponent) {
    if (is_one_of(*rest.start, "eEdDqQ"))
        rest.start++;
    else if (!after_mark || span_length(rest) != 4 || !is_one_of(*rest.start, "+-"))
        return false;
    bool negative = take_sign(&rest);
    int64_t size = 0;
    for (const char *at = rest.start; at < rest.end; at++) {
        if (!is_digit(*at))
            return false;
        size = min64(10 * size + (*at - '0'), LARGEST_EXPONENT);
    }
    *exponent = negative ? -size : size;
    return rest.start < rest.end;
}

static double digits_value(Digits *digits, int64_t scale) {
    if (digits->length == 0)
        return 0;
    int64_t exponent = scale + digits->dropped;
    char *end = digits->text + digits->length;
    *end++ = 'e';
    *end++ = exponent < 0 ? '-' : '+';
    end = write_index(end, (uint32_t)min64(llabs(exponent), LARGEST_EXPONENT));
    *end = '\0';
    double value = 0;
    return charconv_read(digits->text, end, &value) ? value : strtod(digits->text, NULL);
}

bool parse_number(Span field, Number *number) {
    Digits digits;
    digits.length = 0;
    digits.dropped = 0;
    *number = (Number){0};
    bool negative = take_sign(&field);
    int64_t before = take_digits(&field, &digits), after = 0, exponent = 0;
    bool could_lead_groups = before >= 1 && before <= 3 && digits.length == before;
    if (field.start < field.end && (*field.start == '.' || *field.start == ',')) {
        number->mark = *field.start++;
        after = take_digits(&field, &digits);
    }
    number->has_exponent = field.start < field.end;
    if (before + after == 0 || (number->has_exponent && !parse_exponent(field, number->mark, &exponent)))
        return false;
    number->maybe_grouped = number->mark == ',' && could_lead_groups && after == 3 && !number->has_exponent;
    number->digits = digits.length + digits.dropped;
    number->scale = exponent - after;
    double magnitude = digits_value(&digits, number->scale);
    number->value = negative ? -magnitude : magnitude;
    return true;
}

bool names_no_number(Span field) {
    static const char *const WORDS[] = {"nan", "inf", "infinity", "na", "n/a", "null", "none", NULL};
    take_sign(&field);
    return span_is_among(field, WORDS) || span_starts_with(field, "nan(") || span_starts_with(field, "1.#");
}

bool looks_complex(Span field) {
    field.end -= span_ends_with(field, ")");
    field.end -= span_ends_with(field, "im");
    if (span_length(field) < 2 || !is_one_of(lower_case(field.end[-1]), "ij"))
        return false;
    field = span_trim((Span){field.start, field.end - 1});
    return field.start < field.end && is_one_of(*field.start, "(0123456789.+-\xe2") &&
           is_one_of(field.end[-1], "0123456789.+-*");
}

static const char *why_not_a_number(Span field) {
    if (names_no_number(field))
        return "is not a finite number; correct the program that wrote it";
    if (*field.start == '*')
        return "is not a number: Fortran prints stars when a field is too narrow; widen the format";
    if (span_has(field, '\0'))
        return "is not a number: zero bytes mean a binary or incomplete file; fetch or export it again";
    if (looks_complex(field))
        return "is complex, where a real number belongs. If complex values are allowed here, the banner or "
               "the first values must show them";
    if (span_has(field, ','))
        return "is not a number; write it with a decimal point and no thousands separators";
    return "is not a number; correct it";
}

bool parse_finite(Span field, Number *number, Error *fault) {
    if (field.start == field.end)
        return fail(fault, STATUS_BAD_INPUT, "a value is missing between two separators; write 0 for a zero");
    if (!parse_number(field, number))
        return fail(fault, STATUS_BAD_INPUT, "'%s' %s", excerpt(field).text, why_not_a_number(field));
    if (!isfinite(number->value))
        return fail(fault, STATUS_BAD_INPUT, "'%s' is too large for double precision; rescale the system",
                    excerpt(field).text);
    return true;
}

bool parse_whole(Span field, int64_t *whole) {
    Number number;
    if (!parse_number(field, &number) || number.maybe_grouped || number.value != floor(number.value))
        return false;
    *whole = (int64_t)fmax(-0x1p62, fmin(number.value, 0x1p62));
    return true;
}

char *write_double(char *to, double value) {
    char *end = charconv_write(to, to + NUMBER_ROOM, value);
    if (end)
        return end;
    char printed[2 * NUMBER_ROOM];
    (void)snprintf(printed, sizeof printed, "%.17g", value);
    // The locale's decimal mark may be any other bytes.
    bool marked = false;
    for (const char *at = printed; *at; at++) {
        bool mark = !is_digit(*at) && !is_letter(*at) && !is_one_of(*at, "+-");
        if (!mark || !marked)
            *to++ = (char)(mark ? '.' : *at);
        marked |= mark;
    }
    return to;
}

char *write_index(char *to, uint64_t value) {
    char *end = to + 1;
    for (uint64_t power = 10; power <= value; power *= 10)
        end++;
    for (char *at = end; at > to; value /= 10)
        *--at = (char)('0' + value % 10);
    return end;
}
