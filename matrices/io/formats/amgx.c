// AMGX adds a line like "%%AMGX 3 3 diagonal rhs solution". After the entries come the diagonal blocks, each
// by rows, then the right-hand side and a first guess. AMGX's own writer puts its length before each vector.
// A complex value is two numbers.
#include "matrices/io/formats/formats.h"

#include "matrices/io/text/fields.h"
#include "matrices/io/text/numbers.h"

bool parse_amgx_header(Span line, AmgxHeader *header) {
    line = span_trim(line);
    if (!span_starts_with(line, "%%"))
        return false;
    Fields words = split_fields((Span){line.start + 2, line.end}, false);
    Span word;
    if (!next_field(&words, &word) || !(span_is(word, "amgx") || span_is(word, "nvamg")))
        return false;
    header->present = true;
    for (int sizes = 0; next_field(&words, &word);) {
        header->base0 |= span_is(word, "base0");
        header->diagonal |= span_is(word, "diagonal");
        header->rhs |= span_is(word, "rhs");
        header->solution |= span_is(word, "solution");
        if (sizes < 2 && parse_whole(word, &header->block[sizes]))
            header->block[1] = header->block[sizes++];
    }
    return true;
}

// The blocks are stored whole, even in a symmetric file.
static bool append_diagonal(const Reader *reader, const NumberArray *values, int64_t block, FileShape shape,
                            Body *body) {
    Triplets *entries = &body->entries;
    entries->is_complex = is_taken_complex(reader, values);
    if (!triplets_reserve(entries, entries->count + shape.rows * block, reader->error))
        return false;
    for (int64_t k = 0; k < shape.rows * block; k++) {
        int64_t row = k / block, column = row - row % block + k % block;
        entries->row[entries->count] = (int32_t)row;
        entries->column[entries->count] = (int32_t)column;
        Complex value;
        if (!take_value(reader, values, k, &value))
            return false;
        set_triplet_value(entries, entries->count++, value);
    }
    if (block > 1)
        body->first_line[SEEN_ABOVE] = body->first_line[SEEN_BELOW] = shape.line;
    return true;
}

// Finds the right-hand side from `at` on, where a vector has so many `numbers`. Returns false if they don't
// fit the header.
static bool locate_rhs(const AmgxHeader *header, const Triplets *tail, int64_t at, int64_t rows,
                       int64_t numbers, const double **rhs) {
    int vectors = header->rhs + header->solution;
    bool with_lengths = tail->count - at != vectors * numbers;
    for (int k = 0; k < vectors; k++) {
        if (with_lengths && at < tail->count && tail->value[at] == 0) {
            at++;
            continue;
        }
        if (at + with_lengths + numbers > tail->count || (with_lengths && tail->value[at++] != (double)rows))
            return false;
        if (k == 0 && header->rhs)
            *rhs = tail->value + at;
        at += numbers;
    }
    return at == tail->count;
}

static bool take_tail(const Text *text, const Preamble *preamble, const Triplets *tail, int64_t block,
                      FileShape shape, Body *body, Content *content) {
    const Reader *reader = text->reader;
    const AmgxHeader *header = &preamble->amgx;
    const bool pairs = mm_is_complex(preamble->code);
    const int64_t numbers = shape.rows * value_parts(pairs);
    const double *rhs = NULL;
    if (!locate_rhs(header, tail, numbers * block, shape.rows, numbers, &rhs))
        return refuse(reader, text->line,
                      "the AMGX header announces%s%s%s after the entries, %" PRId64
                      " values in all, but %" PRId64 " follow; correct the header, or write the file again",
                      block ? " diagonal" : "", header->rhs ? " rhs" : "",
                      header->solution ? " solution" : "", numbers * (block + header->rhs + header->solution),
                      tail->count);
    const NumberArray diagonal = packed_values(HOST_DOUBLE, tail->value, shape.rows * block, pairs);
    const NumberArray b = packed_values(HOST_DOUBLE, rhs, rhs ? shape.rows : 0, pairs);
    return (!rhs || dense_from_array(reader, &b, (FileShape){.rows = shape.rows, .columns = 1}, true,
                                     &content->rhs)) &&
           (!block || append_diagonal(reader, &diagonal, block, shape, body));
}

bool read_amgx_tail(Text *text, const Preamble *preamble, FileShape shape, Body *body, Content *content) {
    const AmgxHeader *header = &preamble->amgx;
    const bool pairs = mm_is_complex(preamble->code);
    if (!header->diagonal && !header->rhs && !header->solution)
        return true;
    int64_t block = header->diagonal ? max64(header->block[0], 1) : 0;
    if (block && (header->block[0] != header->block[1] || shape.rows != shape.columns || shape.rows % block ||
                  shape.mirror == MIRROR_SKEW))
        return refuse(text->reader, shape.line,
                      "the AMGX header's diagonal blocks don't fit this matrix; correct the header");
    Body tail = {0};
    Layout layout = {.parts = 1, .lone_comma_is_decimal = !pairs};
    bool ok = read_body(text, &layout, shape.rows * value_parts(pairs) * (block + 2) + 3, &tail) &&
              take_tail(text, preamble, &tail.entries, block, shape, body, content);
    body_free(&tail);
    return ok;
}
