#include "matrices/io/input/chunk.h"

#include "matrices/io/input/text.h"
#include "matrices/io/text/charconv.h"
#include "matrices/io/text/complex_text.h"
#include "runtime/memory.h"

#include <math.h>
#include <stdlib.h>

#define FAULT(chunk, ...) fail(&(chunk)->fault, STATUS_BAD_INPUT, __VA_ARGS__)

// Indices count from 0.
typedef struct {
    int64_t row, column;
    double value, imaginary;
} Triplet;

static inline void note_seen(Chunk *chunk, Feature what) {
    if (!chunk->first_line[what])
        chunk->first_line[what] = chunk->lines;
}

static inline void store(Chunk *chunk, const Layout *layout, Triplet entry) {
    int64_t k = chunk->entries.count++;
    set_value(chunk->entries.value, layout->is_complex, k, complex_of(entry.value, entry.imaginary));
    if (!layout->indices)
        return;
    if (layout->wide) {
        chunk->entries.wide[k] = (WidePosition){entry.row, entry.column};
    } else {
        chunk->entries.row[k] = (int32_t)entry.row;
        chunk->entries.column[k] = (int32_t)entry.column;
    }
    if (!layout->keep_lines)
        return;
    chunk->entry_line[k] = (int32_t)chunk->lines;
    if (entry.row != entry.column)
        note_seen(chunk, entry.row < entry.column ? SEEN_ABOVE : SEEN_BELOW);
}

// The general path: any spelling that the formats allow, and every message.

static bool has_literals(const Layout *layout) {
    return layout->is_complex && layout->parts == 1;
}

static bool parse_index(Chunk *chunk, const Layout *layout, Span field, const char *what, int64_t size,
                        int64_t *index) {
    enum { DIGITS_OF_PRINTF_G = 6 };
    const int base = layout->base;
    Number number;
    if (!(has_literals(layout) ? parse_real_part : parse_number)(field, &number) || number.maybe_grouped ||
        number.value != floor(number.value))
        return FAULT(chunk, "the %s index '%s' is not a whole number; correct it", what, excerpt(field).text);
    if (number.value == 0 && base == 1)
        return FAULT(
            chunk, "the %s index is 0, so the file looks 0-based; indices count from 1: add 1 to each", what);
    if (number.value < base || number.value >= (double)(size + base))
        return FAULT(chunk, "the %s index %s is outside the range %d to %" PRId64 "; correct it or the size",
                     what, excerpt(field).text, base, size - 1 + base);
    if (number.scale > 0 && number.digits >= DIGITS_OF_PRINTF_G)
        return FAULT(chunk, "the %s index %s has lost its last digits; write indices as integers", what,
                     excerpt(field).text);
    *index = (int64_t)number.value - base;
    return true;
}

static double take_number(Chunk *chunk, const Number *number) {
    if (number->mark)
        note_seen(chunk, number->mark == '.'     ? SEEN_POINT
                         : number->maybe_grouped ? SEEN_MAYBE_GROUPED
                                                 : SEEN_COMMA);
    return number->value;
}

static bool parse_value(Chunk *chunk, const Layout *layout, const Span *fields, Triplet *entry) {
    Number parts[2];
    if (has_literals(layout) ? !parse_complex(fields[0], parts, &chunk->fault)
                             : !parse_finite(fields[0], &parts[0], &chunk->fault) ||
                                   (layout->parts == 2 && !parse_finite(fields[1], &parts[1], &chunk->fault)))
        return false;
    entry->value = take_number(chunk, &parts[0]);
    if (layout->is_complex || layout->parts == 2)
        entry->imaginary = take_number(chunk, &parts[1]);
    return layout->is_complex || entry->imaginary == 0 ||
           FAULT(chunk, "the imaginary part is not zero, and " COMPLEX_REMEDY);
}

// A Hermitian matrix that was computed may keep a trace of rounding there.
const char *diagonal_fault(Mirror mirror, Complex value) {
    if (mirror == MIRROR_SKEW && value != 0)
        return "a skew-symmetric matrix has a zero diagonal";
    if (mirror == MIRROR_HERMITIAN && fabs(imaginary_part(value)) > 1e-6 * fabs(real_part(value)))
        return "a Hermitian matrix has a real diagonal";
    return NULL;
}

static bool refuse_field_count(Chunk *chunk, const Layout *layout, Span line, int64_t count) {
    static const char *const INDICES[] = {"", "row", "row, column"};
    static const char *const PARTS[] = {"", "value", "real part, imaginary part"};
    int expected = layout->indices + layout->parts;
    const char *remedy = "complete the line";
    if (count > expected && layout->indices == 0)
        remedy = "an array lists one value per line, column after column; write it that way";
    else if (count > expected && layout->parts == 0)
        remedy = "if the entries have values, the header should say 'real', not 'pattern'";
    else if (count == expected + 1 && layout->parts == 1 && !layout->is_complex)
        remedy = "remove the extra one, or if it is an imaginary part, declare the file 'complex'";
    else if (count > expected)
        remedy = "remove the extra ones";
    return FAULT(chunk, "expected %d field%s (%s%s%s) but found %" PRId64 " in '%s'; %s", expected,
                 expected == 1 ? "" : "s", INDICES[layout->indices],
                 layout->indices && layout->parts ? ", " : "", PARTS[layout->parts], count,
                 excerpt(span_trim(line)).text, remedy);
}

enum { MOST_FIELDS = 5 };

static int64_t split_entry(const Layout *layout, Span line, Span fields[MOST_FIELDS]) {
    if (has_literals(layout))
        return take_complex_fields(split_complex_fields(line), fields, MOST_FIELDS);
    if (!layout->comma_between_parts)
        return take_fields(split_fields(line, layout->lone_comma_is_decimal), fields, MOST_FIELDS);
    int64_t count = take_fields((Fields){.rest = line_content(line)}, fields, MOST_FIELDS);
    if (count == MOST_FIELDS && span_is(fields[3], ","))
        fields[3] = fields[--count];
    return count;
}

static bool parse_entry(Chunk *chunk, const Layout *layout, Span line) {
    Span fields[MOST_FIELDS];
    int64_t count = split_entry(layout, line, fields);
    if (count == 0)
        return true;
    if (count != layout->indices + layout->parts)
        return refuse_field_count(chunk, layout, line, count);
    Triplet entry = {.value = 1};

    if ((layout->indices >= 1 && !parse_index(chunk, layout, fields[0], "row", layout->rows, &entry.row)) ||
        (layout->indices == 2 &&
         !parse_index(chunk, layout, fields[1], "column", layout->columns, &entry.column)) ||
        (layout->parts >= 1 && !parse_value(chunk, layout, fields + layout->indices, &entry)))
        return false;
    const char *rule = entry.row == entry.column
                           ? diagonal_fault(layout->mirror, complex_of(entry.value, entry.imaginary))
                           : NULL;
    if (rule)
        return FAULT(
            chunk,
            "%s, but this entry on it is not; correct the header, or store the whole matrix as 'general'",
            rule);
    store(chunk, layout, entry);
    return true;
}

static bool parse_values(Chunk *chunk, const Layout *layout, Span line) {
    const bool literals = has_literals(layout);
    Fields fields = literals ? split_complex_fields(line) : split_fields(line, layout->lone_comma_is_decimal);
    int64_t width = 0;
    for (Span field; literals ? next_complex_field(&fields, &field) : next_field(&fields, &field); width++) {
        Triplet entry = {0};
        if (!parse_value(chunk, layout, &field, &entry))
            return false;
        store(chunk, layout, entry);
    }
    if (width > 0 && layout->width > 0 && width != layout->width)
        note_seen(chunk, SEEN_ODD_WIDTH);
    return true;
}

// The fast path: a valid line as C prints it. Each function returns NULL to leave the line to the general
// path.

static inline const char *skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static inline const char *plain_index(const char *at, int base, int64_t size, int64_t *index) {
    enum { MOST_DIGITS = 13 };
    const char *first = at = skip_blanks(at);
    uint64_t number = 0;
    for (; is_digit(*at); at++)
        number = 10 * number + (uint64_t)(*at - '0');
    number -= (uint64_t)base;
    *index = (int64_t)number;
    bool ends = *at == ' ' || *at == '\t' || is_line_end(*at);
    return ends && at > first && at - first <= MOST_DIGITS && number < (uint64_t)size ? at : NULL;
}

// Returns the line's end.
static inline const char *plain_line(Chunk *chunk, const Layout *layout, const char *at, const char *end) {
    Triplet entry = {.value = 1};
    if (layout->indices && (!(at = plain_index(at, layout->base, layout->rows, &entry.row)) ||
                            !(at = plain_index(at, layout->base, layout->columns, &entry.column))))
        return NULL;
    at = skip_blanks(at);
    Span value = {at, at};
    if (layout->parts && (!(value.end = charconv_read(at, end, &entry.value)) || !isfinite(entry.value)))
        return NULL;
    at = skip_blanks(value.end);
    if (layout->parts == 2) {
        if (at == value.end || !(value.end = charconv_read(at, end, &entry.imaginary)) ||
            !isfinite(entry.imaginary))
            return NULL;
        at = skip_blanks(value.end);
    }
    const bool ruled = layout->mirror == MIRROR_SKEW || layout->mirror == MIRROR_HERMITIAN;
    if (!is_line_end(*at) || (ruled && entry.row == entry.column))
        return NULL;
    if (!chunk->first_line[SEEN_POINT] && span_has(value, '.'))
        note_seen(chunk, SEEN_POINT);
    store(chunk, layout, entry);
    return at;
}

bool reserve_for_layout(Triplets *entries, const Layout *layout, int64_t capacity, Error *error) {
    entries->is_complex = layout->is_complex;
    if (!layout->indices)
        return triplets_reserve_values(entries, capacity, error);
    return layout->wide ? triplets_reserve_wide(entries, capacity, error)
                        : triplets_reserve(entries, capacity, error);
}

static bool make_room(Chunk *chunk, const Layout *layout, int64_t capacity) {
    if (capacity <= chunk->entries.capacity)
        return true;
    capacity += capacity / 8;
    if (layout->keep_lines) {
        int32_t *lines = host_resize(&chunk->fault, chunk->entry_line, capacity, sizeof *lines);
        if (!lines)
            return false;
        chunk->entry_line = lines;
    }
    return reserve_for_layout(&chunk->entries, layout, capacity, &chunk->fault);
}

void parse_chunk(Chunk *chunk, Span text, const Layout *layout, int64_t limit) {
    const Layout own = *layout; // which stores can't alias
    chunk->entries.count = chunk->lines = 0;
    chunk->fault.status = STATUS_OK;
    memset(chunk->first_line, 0, sizeof chunk->first_line);
    bool is_entry = own.indices || own.one_a_line;
    bool try_plain = own.indices != 1 && (own.parts < 2 || own.is_complex) && own.width <= 1;
    // A field takes at least a digit and a separator.
    bool ok = make_room(chunk, &own, span_length(text) / (2 * max64(1, own.indices + own.parts)) + 1);
    const char *at = text.start;
    while (ok && at < text.end && chunk->entries.count < limit) {
        chunk->lines++;
        const char *end = try_plain ? plain_line(chunk, &own, at, text.end) : NULL;
        if (!end) {
            Span line = line_at(at);
            ok = is_entry ? parse_entry(chunk, &own, line) : parse_values(chunk, &own, line);
            end = line.end;
        }
        at = after_line_end(end);
    }
    chunk->stop = at;
}

void chunk_free(Chunk *chunk) {
    triplets_free(&chunk->entries);
    free(chunk->entry_line);
}
